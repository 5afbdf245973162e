// A Worker on workerd for the length of a measurement.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { JournalService } from '../pkg/src/cli/serve/journal.ts';
import { newSecrets } from '../pkg/src/cli/serve/secrets.ts';
import { startWorkerd, type Workerd } from '../pkg/src/cli/serve/workerd.ts';
import { serve } from './serve.ts';
import { scratchFolder } from './workers.ts';

export interface Costs {
  calls: number;
  rows: number;
}

export class BenchServer implements AsyncDisposable {
  readonly port: number;
  readonly pid: number;
  readonly url: string;
  readonly token: string;
  readonly #stop: () => Promise<void>;

  private constructor({ port, pid }: Pick<Workerd, 'port' | 'pid'>, token: string, stop: () => Promise<void>) {
    this.port = port;
    this.pid = pid;
    this.url = `http://127.0.0.1:${port}`;
    this.token = token;
    this.#stop = stop;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#stop();
  }

  /** With a journal, it trusts its storage from one start to the next, as it does on Cloudflare. */
  static async start(folder = 'pkg/dist/worker', data = scratchFolder(), journal?: JournalService) {
    const site = { server: 'bench', boot: '', label: 'the benchmark', secret: journal?.secret };
    const variables = { ...newSecrets(), ...(journal && { MINTID_SITE: JSON.stringify(site) }) };
    const files = ['index.js', ...readdirSync(folder).filter((name) => name.endsWith('.wasm'))];
    const modules = Object.fromEntries(files.map((name) => [name, join(folder, name)]));
    const options = {
      host: '127.0.0.1',
      port: 0,
      data,
      modules,
      variables,
      ...(journal && { journal: journal.address }),
    };
    const workerd = await startWorkerd({ ...options, output: 'ignore' });
    return new BenchServer(workerd, variables.MINTID_ADMIN_TOKEN, async () => {
      workerd.stop();
      await workerd.exited;
    });
  }

  /** `mintid serve` with its default journal. `pid` is the command's, and not workerd's. */
  static async serve(): Promise<BenchServer> {
    const served = await serve();
    return new BenchServer(served, served.token, () => served[Symbol.asyncDispose]());
  }

  async send(method: string, path: string, body?: unknown, token = this.token): Promise<string> {
    const headers = { authorization: `Bearer ${token}` };
    const response = await fetch(this.url + path, { method, headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`${method} ${path}: ${await response.text()}`);
    return response.text();
  }

  /** Defines a source and returns its path. */
  async define(name: string, definition: object): Promise<string> {
    await this.send('PUT', `/v1/sources/${name}`, definition);
    return `/v1/sources/${name}`;
  }

  async scopedToken(): Promise<string> {
    const request = { subject: 'bench', sources: ['*'], scopes: ['mint', 'lease'], ttlMs: 3_600_000 };
    return JSON.parse(await this.send('POST', '/v1/tokens', request)).token;
  }

  async #costs(): Promise<Costs> {
    const text = await this.send('GET', '/metrics');
    const read = (name: string) => Number(new RegExp(`^mintid_isolate_${name}_total (.*)`, 'm').exec(text)?.[1]);
    return { calls: read('coordinator_calls'), rows: read('rows_written') };
  }

  /** What `work` makes the Worker ask of its Durable Objects, less what reading the metrics does. */
  async costOf(work: () => Promise<unknown>): Promise<Costs> {
    const [first, before] = [await this.#costs(), await this.#costs()];
    await work();
    const after = await this.#costs();
    return { calls: after.calls - before.calls - (before.calls - first.calls), rows: after.rows - before.rows };
  }
}
