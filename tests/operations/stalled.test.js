import assert from 'node:assert/strict';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { ADMIN_TOKEN, startServer } from '../support/server.js';

const FRAMINGS = ['content-length: 100\r\n\r\n{', 'transfer-encoding: chunked\r\n\r\n1\r\n{\r\n'];
const ROUTES = ['POST /v1/sources/orders/ids', 'POST /v1/sources/orders/leases', 'PUT /v1/sources/other'];

test('requests whose bodies stall are answered and closed, while others are served', { timeout: 60_000 }, async (t) => {
  const server = await startServer(t, { openFiles: 1024 });
  await server.define('orders', { kind: 'sequence' });
  const answers = Array.from({ length: 400 }, (_, index) => {
    const socket = connect(new URL(server.url).port, '127.0.0.1');
    const head = `${ROUTES[index % 3]} HTTP/1.1\r\nhost: mintid\r\nauthorization: Bearer ${ADMIN_TOKEN}\r\n`;
    socket.write(head + FRAMINGS[index % 2]);
    // This ends only when the server closes the connection.
    return text(socket);
  });
  assert.equal((await server.lease('orders')).first, '1');
  for (const answer of await Promise.all(answers)) assert.match(answer, /^HTTP\/1.1 503 .*did not arrive within 10 s/s);
  assert.doesNotMatch(server.log.join('\n'), /Starting it again/);
});
