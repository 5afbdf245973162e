/** The bytes that valid hexadecimal digits in lower case spell. */
export function fromHex(hex: string): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(hex.length / 2);
  for (let index = 0; index < bytes.length; index++) {
    const high = hex.charCodeAt(2 * index);
    const low = hex.charCodeAt(2 * index + 1);
    bytes[index] = (high - (high > 57 ? 87 : 48)) * 16 + low - (low > 57 ? 87 : 48);
  }
  return bytes;
}
