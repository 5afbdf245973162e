import { checkInteger, invalid } from '../arguments.ts';
import { resultBytes, resultText } from './module.ts';

/** Takes a typed array or a plain one, as `uuid` does. */
export function checkBytes(name: string, value: unknown, minLength: number): Uint8Array {
  const bytes = value as Uint8Array;
  if ((ArrayBuffer.isView(value) || Array.isArray(value)) && bytes.length >= minLength) return bytes;
  throw invalid(`${name} must be an array of ${minLength > 0 ? `${minLength} ` : ''}bytes`);
}

/** Gives the module's result as text, or writes it into `buffer` and gives that. */
export function deliver(buffer: Uint8Array | undefined, offset: number | undefined) {
  if (!buffer) return resultText();
  const start = offset ?? 0;
  if (start < 0 || start + 16 > checkBytes('the buffer', buffer, 0).length) {
    throw new RangeError(`UUID byte range ${start}:${start + 15} is out of buffer bounds`);
  }
  checkInteger('offset', start, 0, buffer.length);
  const id = resultBytes();
  for (let index = 0; index < 16; index++) buffer[start + index] = id[index] as number;
  return buffer;
}
