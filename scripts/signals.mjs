/** Leaves it to a child to end on Ctrl-C or SIGTERM. On Windows the console tells the child too, and `kill` would end it at once.
 * @param {import('node:child_process').ChildProcess} child */
export function passSignalsTo(child) {
  for (const signal of /** @type {const} */ (['SIGINT', 'SIGTERM'])) {
    process.on(signal, () => process.platform === 'win32' || child.kill(signal));
  }
}
