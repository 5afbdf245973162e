/** The prebuilt Worker. It needs a SQLite Durable Object binding named `COORDINATOR`, of the class `Coordinator`. */
declare const worker: new (context: unknown, env: unknown) => { fetch(request: Request): Promise<Response> };

export default worker;

/** The Durable Object that keeps a source's ledger. */
export declare const Coordinator: new (state: unknown, env: unknown) => { fetch(request: Request): Promise<Response> };
