// `mintid/worker`: the server, to deploy from a project of your own or to embed in your Worker.
import * as built from 'runtime:worker';

export { type Embedded, type EmbedOptions, embed } from './worker/embed.ts';
export type { CoordinatorNamespace } from './worker/namespace.ts';

type Handler = { fetch(request: Request, env: unknown, context: unknown): Response | Promise<Response> };
type ObjectClass = new (state: unknown, env: unknown) => { fetch(request: Request): Promise<Response> };

/** The prebuilt Worker. It needs a SQLite Durable Object binding named `COORDINATOR`, of the class `Coordinator`. */
export default built.default as Handler;

/** The Durable Object that keeps a source's ledger. */
export const Coordinator = built.Coordinator as ObjectClass;
