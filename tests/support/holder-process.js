// A holder in a process of its own. It mints until its input closes, and writes each ID to its output as 8 bytes.
// Usage: holder-process.js URL SOURCE
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'mintid';

const [url, source] = process.argv.slice(2);
const ids = await connect({ url, token: process.env.MINTID_TOKEN }).open(source, { timeoutMs: 60_000 });
let running = true;
process.stdin.on('end', () => (running = false)).resume();
while (running) {
  process.stdout.write(new Uint8Array(BigInt64Array.of(await ids.next(), ...(await ids.take(50))).buffer));
  await sleep(5);
}
