// Follows a page of the manual as a reader would, in a project of their own.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { codeBlocks, shellEnvironment } from '../support/docs.js';
import { scratchFolder } from '../support/server.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

export class Reader {
  folder = scratchFolder();
  #stopServer;

  /** `ports` maps each port that the manual names to the one to use. `env` is added to the reader's shell. */
  constructor(t, { server = {}, ports = {}, env } = {}) {
    Object.assign(this, { t, ports, env: { ...shellEnvironment(server), ...env } });
    mkdirSync(join(this.folder, 'node_modules'));
    const links = { 'node_modules/mintid': '.', 'node_modules/pg': 'node_modules/pg', examples: 'examples' };
    for (const [link, target] of Object.entries(links)) symlinkSync(join(ROOT, target), join(this.folder, link));
  }

  /**
   * Saves each block whose first line is a comment with a file's name, and runs the others. What one prints must be the
   * `text` block after it, or nothing if there is none.
   */
  async follow(page) {
    const blocks = codeBlocks(page);
    assert.ok(blocks.length > 0, `${page} has steps`);
    for (const [index, block] of blocks.entries()) {
      if (block.language === 'text') continue;
      const shown = blocks[index + 1]?.language === 'text' ? blocks[index + 1].code : '';
      assert.equal((await this.take(block)).trim(), shown.trim(), block.code);
    }
  }

  /** Saves or runs one block, and gives what it prints. A server takes the place of the last one. */
  async take({ language, code: written }) {
    const code = written.replaceAll('npx mintid', 'mintid').replace(/\b8\d{3}\b/g, (port) => this.ports[port] ?? port);
    const file = /^(?:\/\/|<!--) (\S+\.\w+)(?: -->)?\n/.exec(code)?.[1];
    if (file) writeFileSync(join(this.folder, file), code);
    else if (code.startsWith('mintid serve')) await this.#serve(code);
    else return this.#run(language, code);
    return '';
  }

  async #run(language, code) {
    // What one block exports is still set in the next.
    const script = `[ ! -f exports ] || . ./exports\n${code}\nexport -p > exports`;
    const [command, ...args] = { sh: ['sh', '-ec', script], js: ['node', '--input-type=module', '-e', code] }[language];
    return (await promisify(execFile)(command, args, { cwd: this.folder, env: this.env })).stdout;
  }

  async #serve(command) {
    await this.stopServer();
    this.#stopServer = await this.start(command);
  }

  async stopServer() {
    await this.#stopServer?.();
  }

  /** Runs a command that goes on running, until it first prints. Resolves to a function that presses Ctrl-C. */
  async start(command) {
    const options = { cwd: this.folder, env: this.env, stdio: ['ignore', 'pipe', 'inherit'] };
    const child = spawn('sh', ['-c', `exec ${command}`], options);
    const closed = once(child, 'close');
    const stop = () => {
      child.kill('SIGINT');
      return closed;
    };
    this.t.after(stop);
    await Promise.race([once(child.stdout, 'data'), closed]);
    assert.equal(child.exitCode, null, `${command} has ended`);
    return stop;
  }
}
