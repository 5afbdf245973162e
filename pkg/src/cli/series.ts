import { connect } from 'mintid';
import { sourcePath } from '../admin/routes.ts';
import { Server } from '../client/http.ts';
import { type Command, parseOptions, required, UsageError } from './command.ts';
import { print } from './print.ts';
import { fromEnvironment, PATIENCE_MS, REMOTE_HELP } from './remote.ts';

const TEXT = { type: 'string' } as const;
/** Without it, Excel does not read the file as UTF-8. */
const BYTE_ORDER_MARK = '\ufeff';

/** The server takes any ref, so a stray space or CR from a script would spend another number. */
function checkEdges(flag: string, value: string | undefined): void {
  if (value === value?.trim()) return;
  throw new UsageError(`${flag} is ${JSON.stringify(value)}, with a space or line ending at its edge; remove that`);
}

/** Asks for CSV, and hands it on as a JSON string, which is what `Server` reads. */
async function fetchCsv(url: string, init: RequestInit): Promise<Response> {
  const response = await fetch(url, { ...init, headers: { ...init.headers, accept: 'text/csv' } });
  const isCsv = response.ok && response.headers.get('content-type')?.startsWith('text/csv');
  return isCsv ? Response.json(await response.text(), { headers: response.headers }) : response;
}

export const seriesCommands: Record<string, Command> = {
  issue: {
    usage: 'NAME [--key=KEY] [--ref=REF] [--date YYYY-MM-DD]',
    summary: "Prints a series' next number",
    details: `Each key counts by itself. The same key and ref always get the same number, so with --ref it is safe to run again.
${REMOTE_HELP}`,
    async run(args) {
      const { values, positionals } = parseOptions(args, { key: TEXT, ref: TEXT, date: TEXT }, 1);
      checkEdges('--ref', values.ref);
      const series = fromEnvironment(connect).series(required("the series' name", positionals[0]));
      await print((await series.issue(values)).text);
    },
  },
  register: {
    usage: 'NAME [--key=KEY] [--period PERIOD] [--ref=REF]',
    summary: "Prints the register of one of a series' keys, as CSV",
    details: REMOTE_HELP,
    async run(args) {
      const { values, positionals } = parseOptions(args, { key: TEXT, period: TEXT, ref: TEXT }, 1);
      const path = sourcePath(required("the series' name", positionals[0]), 'numbers');
      const server = fromEnvironment((options) => new Server({ ...options, fetch: fetchCsv }));
      for (let after: string | null = ''; after !== null; ) {
        const query: URLSearchParams = new URLSearchParams({ ...values, after });
        const { body, headers } = await server.send('GET', `${path}?${query}`, undefined, PATIENCE_MS);
        if (typeof body !== 'string') throw new Error('the server answered, but not as mintid does');
        const lines = after ? body.slice(body.indexOf('\n') + 1) : (process.stdout.isTTY ? '' : BYTE_ORDER_MARK) + body;
        await print(lines.slice(0, -1));
        after = headers.get('mintid-next');
      }
    },
  },
};
