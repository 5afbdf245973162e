import { env, waitUntil } from 'cloudflare:workers';
import Server from 'runtime:worker';
import type { Definition } from '../admin/sources.ts';
import { checkOptions, invalid } from '../arguments.ts';
import { connect } from '../client/connect.ts';
import type { Client } from '../client/ids.ts';
import { checkName } from '../client/name.ts';

/** A binding of the Durable Object class `Coordinator`, under any name. */
export interface CoordinatorNamespace {
  getByName(name: string): unknown;
}

export interface EmbedOptions {
  /** Each is created when it is first used. */
  sources?: Record<string, Definition> | undefined;
  /**
   * `false` creates sources with no D1 database bound as `MINTID_JOURNAL`. They then start again, and repeat their IDs, if
   * the Worker is renamed or deleted.
   */
  journal?: false | undefined;
}

export interface Embedded extends Client {
  /**
   * Answers a request to mintid's HTTP routes, which the application serves under `path`, such as `/ids`. Callers need
   * tokens, as on a server of its own: set the secrets `MINTID_ADMIN_TOKEN` and `MINTID_TOKEN_KEY`.
   */
  serve(request: Request, path?: string): Promise<Response>;
}

/** So that calling `embed` in each request still takes one worker ID for the isolate. */
const embeddings = new WeakMap<object, Map<string, Embedded>>();
let lastId = 0;

function create(namespace: CoordinatorNamespace, sources: Record<string, Definition>, needsJournal: boolean): Embedded {
  const id = ++lastId;
  const declared = new Map(Object.entries(sources).map(([name, source]) => [checkName(name), toJson(source)]));
  const names = [...declared.keys()];
  /** Runs the server's routes in this isolate. A trusted call needs no token. */
  const run = (request: Request, isTrusted: boolean) => {
    const embedding = { id, isTrusted, names, needsJournal, declared: (name: string) => declared.get(name) };
    const bindings = { ...env, ASSETS: undefined, COORDINATOR: namespace, 'mintid embedding': embedding };
    return new Server({ waitUntil }, bindings).fetch(request);
  };
  return {
    // A signal would belong to the request that made it.
    ...connect({
      url: 'https://embedded.invalid',
      fetch: (url, { signal, ...init }) => run(new Request(url, init), true),
    }),
    async serve(request, path = '') {
      const [url, prefix] = [new URL(request.url), `/${path}/`.replace(/\/+/g, '/')];
      if (!url.pathname.startsWith(prefix))
        throw invalid(`the request is for ${url.pathname}, which is not under ${prefix}`);
      url.pathname = url.pathname.slice(prefix.length - 1);
      return run(new Request(url, request), false);
    },
  };
}

function toJson(value: unknown): string {
  return JSON.stringify(value, (_, inner) => (typeof inner === 'bigint' ? String(inner) : inner));
}

/**
 * A client whose coordinator is part of this Worker: it calls the Durable Objects directly, with no token. It does no
 * I/O until a source is opened, so it can be called at module scope.
 */
export function embed(namespace: CoordinatorNamespace, options?: EmbedOptions): Embedded {
  if (typeof namespace?.getByName !== 'function') {
    throw invalid("embed needs a Durable Object binding of the class Coordinator; check the binding's name");
  }
  const { sources = {}, journal } = checkOptions(options);
  if (journal !== undefined && journal !== false) {
    throw invalid('journal can only be false; to have one, bind a D1 database as MINTID_JOURNAL');
  }
  const [key, known] = [toJson([checkOptions(sources, 'sources'), journal]), embeddings.get(namespace) ?? new Map()];
  if (!known.has(key)) embeddings.set(namespace, known.set(key, create(namespace, sources, journal !== false)));
  return known.get(key);
}
