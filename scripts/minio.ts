// Starts a private MinIO on loopback, as the S3 of the tests and the benchmark.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { AwsClient } from 'aws4fetch';
import { freePort } from './postgres.ts';
import { findMinio } from './programs.ts';

export const NO_MINIO = 'MinIO is missing: install it, or install micromamba, which fetches it';
const BUCKET = 'journals';

/** A way to the bucket. */
export interface Endpoint {
  /** The variables that lead there. The empty ones hide those of whoever runs this. */
  env: Record<string, string>;
  stop(): Promise<void>;
}

export interface Minio extends Endpoint {
  /** An address for `--journal` that nothing has used. */
  newAddress(): string;
  /** Starts a proxy, which awaits `meddle` before it passes a request on. That may change the request's conditions. */
  behind(meddle: (conditions: Headers, request: IncomingMessage) => unknown): Promise<Endpoint>;
}

async function startProxy(client: AwsClient, env: Endpoint['env'], meddle: Parameters<Minio['behind']>[0]) {
  async function relay(request: IncomingMessage): Promise<Response> {
    const { method = '', url, headers } = request;
    const conditions = new Headers(Object.entries(headers).filter(([name]) => name.startsWith('if-')) as never);
    const body = method === 'PUT' ? await text(request) : null;
    await meddle(conditions, request);
    // Or else `fetch` would unpack an answer whose headers are passed on.
    conditions.set('accept-encoding', 'identity');
    // The signature covers the conditions, so it is made anew.
    return client.fetch(`${env.AWS_ENDPOINT_URL}${url}`, { method, headers: conditions, body });
  }
  const server = createServer((request, response) =>
    relay(request)
      .then(async (answer) => response.writeHead(answer.status, [...answer.headers].flat()).end(await answer.bytes()))
      .catch(() => response.destroy()),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    env: { ...env, AWS_ENDPOINT_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}` },
    stop: async () => server.close().closeAllConnections(),
  };
}

export async function startMinio(): Promise<Minio> {
  const program = findMinio();
  if (!program) throw new Error(NO_MINIO);
  const [address, accessKeyId, secretAccessKey] = [`127.0.0.1:${await freePort()}`, randomUUID(), randomUUID()];
  const folder = mkdtempSync(join(tmpdir(), 'mintid-minio-'));
  const server = spawn(program.path, ['server', '--quiet', '--address', address, join(folder, 'data')], {
    env: {
      HOME: folder,
      MINIO_ROOT_USER: accessKeyId,
      MINIO_ROOT_PASSWORD: secretAccessKey,
      // So that it calls nobody, and opens no second port.
      MINIO_UPDATE: 'off',
      MINIO_BROWSER: 'off',
    },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const [exited, lastWords, kill] = [once(server, 'exit'), text(server.stderr), () => server.kill('SIGKILL')];
  process.on('exit', kill);

  const client = new AwsClient({ accessKeyId, secretAccessKey, service: 's3', region: 'us-east-1', retries: 0 });
  const createBucket = () => client.fetch(`http://${address}/${BUCKET}`, { method: 'PUT' }).catch(() => undefined);
  for (let answer = await createBucket(); !answer?.ok; answer = await sleep(50).then(createBucket)) {
    // It answers 503 while it starts.
    if (answer && answer.status !== 503) kill();
    if (server.exitCode !== null || server.killed) throw new Error(`MinIO did not start: ${await lastWords}`);
  }

  const env = {
    AWS_ENDPOINT_URL: `http://${address}`,
    AWS_ACCESS_KEY_ID: accessKeyId,
    AWS_SECRET_ACCESS_KEY: secretAccessKey,
    AWS_REGION: 'us-east-1',
    AWS_ENDPOINT_URL_S3: '',
    AWS_SESSION_TOKEN: '',
  };
  return {
    env,
    newAddress: () => `s3://${BUCKET}/${randomUUID()}`,
    behind: (meddle) => startProxy(client, env, meddle),
    async stop() {
      process.off('exit', kill);
      kill();
      await exited;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
