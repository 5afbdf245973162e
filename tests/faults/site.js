// A server behind a faulty network, and the disasters that befall it.
import assert from 'node:assert/strict';
import { rm } from 'node:fs/promises';
import { mintid } from '../support/cli.js';
import { TestServer } from '../support/server.js';
import { FaultyProxy } from './proxy.js';

export class Site {
  kills = 0;
  losses = 0;
  proxy = new FaultyProxy();
  #env;

  /** `server` is a TestServer, or has its `start`, `kill`, `url`, `define` and `ok`. */
  constructor(server = new TestServer(), env = {}) {
    this.server = server;
    this.#env = env;
  }

  static onS3(minio) {
    return new Site(new TestServer({ args: ['--journal', minio.newAddress()] }), minio.env);
  }

  async start() {
    await this.proxy.start();
    await this.#boot();
  }

  async #boot() {
    await this.server.start(this.#env);
    this.proxy.target = this.server.url;
  }

  async #end() {
    await this.server.kill();
    this.proxy.target = undefined;
  }

  /** SIGKILL, and a start on the same folder. */
  async kill() {
    await this.#end();
    await this.#boot();
    this.kills++;
  }

  /** Deletes the data folder under the running server, and starts an empty one that the callers reach at once. */
  async loseAll() {
    this.losses++;
    const remove = () => rm(this.server.data, { recursive: true, force: true, maxRetries: 10 });
    await remove();
    await this.#end();
    // The server may have written there until its end.
    await remove();
    await this.#boot();
  }

  async loseAllAndRestore(...args) {
    await this.loseAll();
    await this.command('restore', ...args);
  }

  async command(...args) {
    const { status, stdout, stderr } = await mintid(this.server, args);
    assert.equal(status, 0, stdout + stderr);
  }

  /** A server that has lost its journal too knows no source until it is restored. */
  explains(problem) {
    return this.losses > 0 && !this.server.args.includes('--journal') && problem.includes('no source has that name');
  }

  get counts() {
    return { 'server kills': this.kills, ...(this.losses && { 'folders lost': this.losses }), ...this.proxy.counts };
  }

  async stop() {
    this.proxy.close();
    await this.server.kill();
  }
}
