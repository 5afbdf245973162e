import { requestScoped } from 'runtime:host';
import { createClient } from './client.ts';
import { type ConnectOptions, Server } from './http.ts';
import type { Client } from './ids.ts';

/** A client of a mintid server. It sends nothing until a source is opened. */
export function connect(options: ConnectOptions): Client {
  return createClient(new Server(options, !requestScoped));
}
