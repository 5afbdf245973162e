// Inlined wasm as text that compresses almost as well as the bytes do. Base64 hides their repeats from gzip and
// Brotli, and costs 30% more on the wire.
//
// The text is a list of numbers from 0 to 255: one character for each of the lowest 88, and a shift character before
// the rest. The first 256 are the byte values, commonest first. The others are the module, as places in that table.

const FIRST_CODE = 35;
const DIGITS = 88;
const LAST_DIGIT_CODE = 122;

export function pack(bytes: Uint8Array): string {
  const counts = Map.groupBy(bytes, (byte) => byte);
  const count = (byte: number) => counts.get(byte)?.length ?? 0;
  const table = Array.from({ length: 256 }, (_, byte) => byte).sort((a, b) => count(b) - count(a));
  const write = (value: number) =>
    (value < DIGITS ? '' : String.fromCharCode(LAST_DIGIT_CODE + Math.floor(value / DIGITS))) +
    String.fromCharCode(FIRST_CODE + (value % DIGITS));
  return [...table, ...bytes.map((byte) => table.indexOf(byte))].map(write).join('');
}

export function compile(text: string): WebAssembly.Module {
  const values = new Uint8Array(text.length);
  let length = 0;
  for (let index = 0; index < text.length; index++, length++) {
    const shift = text.charCodeAt(index) - LAST_DIGIT_CODE;
    const value = (shift > 0 ? shift * DIGITS + text.charCodeAt(++index) : text.charCodeAt(index)) - FIRST_CODE;
    values[length] = length < 256 ? value : (values[value] as number);
  }
  return new WebAssembly.Module(values.subarray(256, length));
}
