import { isUtf8 } from 'node:buffer';
import type { Readable } from 'node:stream';
import { InputError } from './command.ts';

/** Far deeper than any definition, and far short of the stack. */
const MAX_DEPTH = 32;
/** In valid JSON: a bracket, or a string with the colon that makes it a key. */
const TOKENS = /[{}[\]]|("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?/g;

/** `JSON.parse` takes any depth, and of two equal keys it keeps the last in silence. */
function checkStructure(what: string, json: string): void {
  const open: Set<string>[] = [];
  for (const [token, quoted = '', colon] of json.matchAll(TOKENS)) {
    if (token === '{' || token === '[') open.push(new Set());
    if (token === '}' || token === ']') open.pop();
    if (open.length > MAX_DEPTH) throw new InputError(`${what} is nested over ${MAX_DEPTH} deep; check its brackets`);
    if (!colon) continue;
    const [key, siblings] = [JSON.parse(quoted), open.at(-1)];
    if (siblings?.has(key)) throw new InputError(`${what} has ${JSON.stringify(key)} twice; remove one`);
    siblings?.add(key);
  }
}

export function parseJson(what: string, text: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text.trim());
  } catch (cause) {
    throw new InputError(`${what} is not valid JSON: ${(cause as Error).message}`, { cause });
  }
  checkStructure(what, text);
  return value;
}

/** Reads no more than `maxKiB`. */
export async function readJson(what: string, stream: Readable, maxKiB: number): Promise<unknown> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of stream) {
    length += chunk.length;
    if (length > maxKiB * 1024) throw new InputError(`${what} is over the limit of ${maxKiB} KiB`);
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks);
  if (bytes.includes(0)) throw new InputError(`${what} is UTF-16 or binary; save it as UTF-8`);
  if (!isUtf8(bytes)) throw new InputError(`${what} is not UTF-8; save it as UTF-8`);
  return parseJson(what, bytes.toString());
}
