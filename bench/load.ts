// A load generator on bare sockets. It must cost far less than the server does, which `fetch` would not.
import { connect } from 'node:net';

export const CONNECTIONS = 32;

export interface Load {
  port: number;
  method: string;
  path: string;
  token: string;
  /** In ASCII. A function gives each request a body of its own. */
  body?: string | (() => string);
  connections?: number;
  /** Ends the load once it has sent this many. */
  most?: number;
}

/** The length of the first whole response in `text`, or 0. */
function responseLength(text: string): number {
  const bodyAt = text.indexOf('\r\n\r\n') + 4;
  if (bodyAt < 4) return 0;
  if (!text.startsWith('HTTP/1.1 20')) throw new Error(`The load was refused: ${text}`);
  const declared = /content-length: (\d+)/i.exec(text)?.[1];
  if (declared === undefined) return text.endsWith('0\r\n\r\n') ? text.length : 0;
  return text.length >= bodyAt + Number(declared) ? text.length : 0;
}

/** Sends one request after another on each connection, and returns how many were answered and how fast. */
export async function applyLoad(load: Load, durationMs: number): Promise<{ requests: number; perSecond: number }> {
  const { port, method, path, token, body = '', connections = CONNECTIONS, most = Number.POSITIVE_INFINITY } = load;
  const head = `${method} ${path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${token}\r\n`;
  const withBody = (text: string) => Buffer.from(`${head}Content-Length: ${text.length}\r\n\r\n${text}`);
  const fixed = withBody(typeof body === 'string' ? body : '');
  const request = typeof body === 'string' ? () => fixed : () => withBody(body());
  const start = performance.now();
  let requests = 0;
  const lane = () =>
    new Promise((resolve, reject) => {
      const socket = connect({ port, host: '127.0.0.1', noDelay: true }).setEncoding('latin1');
      let received = '';
      socket.on('error', reject).on('close', resolve).write(request());
      socket.on('data', (text: string) => {
        received += text;
        if (responseLength(received) === 0) return;
        received = '';
        requests++;
        if (performance.now() - start < durationMs && requests + connections <= most) socket.write(request());
        else socket.destroy();
      });
    });
  await Promise.all(Array.from({ length: connections }, lane));
  return { requests, perSecond: (requests * 1000) / (performance.now() - start) };
}

/** The same for a client library: calls a second, with one caller for each of `calls`. */
export async function callRate(calls: (() => Promise<unknown>)[], durationMs: number): Promise<number> {
  const start = performance.now();
  let count = 0;
  const lane = async (call: () => Promise<unknown>) => {
    for (; performance.now() - start < durationMs; count++) await call();
  };
  await Promise.all(calls.map(lane));
  return (count * 1000) / (performance.now() - start);
}
