const isWindows = process.platform === 'win32';
const NEEDS_NO_QUOTES = isWindows ? /^[\w./:+\\-]+$/ : /^[\w./:+-]+$/;

/** A path as an operand in a command that the user is to paste. `cmd` knows only double quotes. */
export function shellPath(path: string): string {
  const operand = path.startsWith('-') ? `./${path}` : path;
  if (NEEDS_NO_QUOTES.test(operand)) return operand;
  return isWindows ? `"${operand}"` : `'${operand.replaceAll("'", "'\\''")}'`;
}
