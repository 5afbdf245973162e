// The journal of `mintid serve`: opening its store, and lending that to workerd.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { folderStore, makeFolder } from '../../journal/folder.ts';
import type { Answer, Call } from '../../journal/remote.ts';
import { s3Store } from '../../journal/s3.ts';
import { checkStore, type JournalStore } from '../../journal/store.ts';
import { makeJournalPrivate } from './folder.ts';

export const isBucket = (place: string) => /^s3:\/\//i.test(place);

/** `place` is a bucket's address or an absolute path. */
export async function openJournal(place: string): Promise<JournalStore> {
  try {
    if (!isBucket(place)) await makeFolder(place).then(() => makeJournalPrivate(place));
    const store = isBucket(place) ? s3Store(place, process.env) : folderStore(place);
    await checkStore(store);
    return store;
  } catch (cause) {
    const remedy = isBucket(place) ? '' : '; mend that, or pass another --journal';
    throw new Error(`the journal cannot be used: ${(cause as Error).message}${remedy}`, { cause });
  }
}

export interface JournalService {
  address: string;
  /** Other users of the machine can reach the port, so each call brings this. */
  secret: string;
  /** The keys of the records that have been written. They are open, until a clean stop closes them. */
  written: Set<string>;
}

/** `guard` runs before each call, and may refuse it. */
export async function serveJournal(store: JournalStore, guard = () => {}): Promise<JournalService> {
  const [secret, written] = [randomUUID(), new Set<string>()];
  async function answer({ method, args }: Call): Promise<Answer> {
    guard();
    if (method === 'put' && !String(args[0]).startsWith('batches/')) written.add(String(args[0]));
    return { value: await Reflect.apply(store[method], store, args) };
  }
  // workerd would now and then send a call on a connection that is just being closed.
  const server = createServer({ keepAliveTimeout: 0 }, async (request, response) => {
    if (request.headers.authorization !== secret) return void response.writeHead(403).end();
    const answered = json(request).then((call) => answer(call as Call));
    response.end(JSON.stringify(await answered.catch(({ message }) => ({ error: message }))));
  });
  server.on('connection', (socket) => socket.unref());
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { address: `127.0.0.1:${(server.address() as AddressInfo).port}`, secret, written };
}
