declare module 'wasm:*' {
  const start: import('./lazy.ts').Start;
  export default start;
}

/** See `scripts/second-bundler.ts`. */
declare module 'workerd:host' {
  const load: () => Partial<typeof import('./host-workerd.ts')> | undefined;
  export default load;
}

declare module 'cloudflare:workers' {
  export const env: Record<string, unknown>;
  export function waitUntil(work: Promise<unknown>): void;
}

/** What worker-build makes of `src/worker`. */
declare module 'runtime:rust-worker' {
  const worker: new (context: unknown, env: unknown) => { fetch(request: Request): Promise<Response> };
  export default worker;
  export class Coordinator extends worker {
    alarm(): Promise<unknown>;
  }
}

/** The server's main module, which is built from `worker/server.ts`. */
declare module 'runtime:worker' {
  export { Coordinator } from 'runtime:rust-worker';

  const worker: { fetch(request: Request, env: unknown, context: unknown): Response | Promise<Response> };
  export default worker;
}
