// UTF-8 from the language alone. React Native has no `TextDecoder`, and Jest's jsdom has no `TextEncoder` either.

/** Engines limit how many arguments a call has. */
const MAX_ARGUMENTS = 4096;

/** Reads UTF-8 from a module's memory. */
export function decode(memory: Uint8Array, start: number, length: number): string {
  let bytes = '';
  for (let from = start, end = start + length; from < end; from += MAX_ARGUMENTS) {
    bytes += Reflect.apply(String.fromCharCode, null, memory.subarray(from, Math.min(from + MAX_ARGUMENTS, end)));
  }
  return /[\x80-\xff]/.test(bytes) ? decodeURIComponent(escape(bytes)) : bytes;
}

/** As much of `TextEncoder` as wasm-bindgen's glue calls. */
export class Encoder {
  encode(text: string): Uint8Array {
    const bytes = unescape(encodeURIComponent(text.replace(/\p{Surrogate}/gu, '\ufffd')));
    return Uint8Array.from(bytes, (byte) => byte.charCodeAt(0));
  }

  encodeInto(text: string, into: Uint8Array): { written: number } {
    const bytes = this.encode(text);
    into.set(bytes);
    return { written: bytes.length };
  }
}
