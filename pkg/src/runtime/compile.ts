/** The module comes as hex: base64 hides repeats from gzip and Brotli, and so costs a fifth more on the wire. */
export function compile(hex: string): WebAssembly.Module {
  const bytes = new Uint8Array(hex.length / 2);
  for (let index = 0; index < bytes.length; index++) {
    const high = hex.charCodeAt(2 * index);
    const low = hex.charCodeAt(2 * index + 1);
    // Modulo 39, the codes of 0-9 and a-f are 9 to 24.
    bytes[index] = ((high % 39) - 9) * 16 + (low % 39) - 9;
  }
  return new WebAssembly.Module(bytes);
}
