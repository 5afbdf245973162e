import { MintError } from 'mintid';
import { withArguments } from './command.ts';
import { print } from './print.ts';

/** Past the longest text that the library reads. */
const MAX_LINE_LENGTH = 4096;
/** A spreadsheet saves an empty row as its separators. */
const EMPTY_ROW = /^[\s,;"]*$/;

/** Like `readline`, but it keeps only the start of an endless line. */
async function* lines(): AsyncGenerator<string[]> {
  let rest = '';
  for await (const chunk of process.stdin.setEncoding('utf8')) {
    // A CR at the very end may be half of a CRLF.
    const parts = (rest + chunk).split(/\r\n|\n|\r(?!$)/);
    rest = (parts.pop() ?? '').slice(0, MAX_LINE_LENGTH);
    yield parts;
  }
  yield [rest];
}

/**
 * Prints what `describe` says of each ID in `ids`, or on standard input if there is none. A bad ID is reported by its
 * place and passed over. Returns the exit status.
 */
export async function forEachId(ids: string[], describe: (id: string) => string): Promise<number> {
  const unit = ids.length > 0 ? 'argument' : 'line';
  let place = 0;
  let status = 0;
  for await (const batch of ids.length > 0 ? [ids] : lines()) {
    for (const id of batch) {
      place++;
      if (unit === 'line' && place === 1 && id.includes('\0')) {
        throw new Error('the input is UTF-16 or binary; save it as UTF-8');
      }
      if (unit === 'line' && EMPTY_ROW.test(id)) continue;
      try {
        await print(withArguments(() => describe(id)));
      } catch (error) {
        if (!(error instanceof MintError) || error.code !== 'invalid_id') throw error;
        console.error(`mintid: ${unit} ${place}: ${error.message}`);
        status = 1;
      }
    }
  }
  return status;
}
