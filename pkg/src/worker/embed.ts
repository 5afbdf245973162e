import { env, waitUntil } from 'cloudflare:workers';
import server from 'runtime:worker';
import { type Admin, connectAdmin } from '../admin/client.ts';
import { toJson } from '../admin/routes.ts';
import type { Definition } from '../admin/sources.ts';
import { checkOptions, invalid, show } from '../arguments.ts';
import { createClient } from '../client/client.ts';
import { Server as Connection, type ConnectOptions } from '../client/http.ts';
import type { Client } from '../client/ids.ts';
import { checkName } from '../client/name.ts';
import { type Listener, listen, type Occasion } from '../formats/reseed.ts';
import { type CoordinatorNamespace, resolveNamespace } from './namespace.ts';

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
  /** The admin's methods, which need no token here. Guard any route of yours that calls them. */
  readonly admin: Admin;
  /**
   * Answers a request to mintid's HTTP routes, which the application serves under `path`, such as `/ids`. Callers need
   * tokens, as on a server of its own: set the secrets `MINTID_ADMIN_TOKEN` and `MINTID_TOKEN_KEY`.
   */
  serve(request: Request, path?: string): Promise<Response>;
}

/** Each source's definition, as JSON. */
type Declarations = Map<string, string>;

type Run = (request: Request, isTrusted: boolean) => Promise<Response>;

function trusted(run: Run): ConnectOptions {
  // A signal would belong to the request that made it.
  return { url: 'https://embedded.invalid', fetch: (url, { signal, ...init }) => run(new Request(url, init), true) };
}

const clientOf = (run: Run) => createClient(Object.assign(new Connection(trusted(run)), { isWipedByTests: true }));

let lastId = 0;

/** What this isolate holds of one coordinator, under one set of options. */
class Embedding implements Listener {
  /** The server's routes keep what they know under this. */
  #id = ++lastId;
  readonly #declared: Declarations;
  readonly #names: string[];
  readonly #needsJournal: boolean;
  /** The latest one that led here, since a wrapper may belong to a request. */
  namespace: CoordinatorNamespace | undefined;
  readonly client = clientOf((request, isTrusted) => this.run(request, isTrusted));

  constructor(declared: Declarations, needsJournal: boolean) {
    this.#declared = declared;
    this.#names = [...declared.keys()];
    this.#needsJournal = needsJournal;
    listen(this);
  }

  notify(occasion: Occasion): void {
    if (occasion === 'reset') this.#id = ++lastId;
  }

  /** Runs the server's routes in this isolate. A trusted call needs no token. */
  async run(request: Request, isTrusted: boolean): Promise<Response> {
    const embedding = {
      id: this.#id,
      isTrusted,
      names: this.#names,
      needsJournal: this.#needsJournal,
      declared: (name: string) => this.#declared.get(name),
    };
    const bindings = { ...env, ASSETS: undefined, COORDINATOR: this.namespace, 'mintid embedding': embedding };
    return server.fetch(request, bindings, { waitUntil });
  }
}

/** By catalog and options, so that a jurisdiction or a wrapper that is made in each request still takes one worker ID. */
const embeddings = new Map<string, Embedding>();

function create(
  given: CoordinatorNamespace,
  optionsKey: string,
  declared: Declarations,
  needsJournal: boolean,
): Embedded {
  let found: Embedding | undefined;
  /** At first use, since no stub can be made at module scope. */
  function embedding(): Embedding {
    if (found) return found;
    const { namespace, catalog } = resolveNamespace(given);
    const key = `${catalog} ${optionsKey}`;
    found = embeddings.get(key) ?? new Embedding(declared, needsJournal);
    found.namespace = namespace;
    if (catalog) embeddings.set(key, found);
    return found;
  }
  const run: Run = (request, isTrusted) => embedding().run(request, isTrusted);
  return {
    ...clientOf(run),
    open: (async (source, options) => embedding().client.open(source, options)) as Client['open'],
    admin: connectAdmin(trusted(run)),
    async serve(request, path = '') {
      const [url, prefix] = [new URL(request.url), `/${path}/`.replace(/\/+/g, '/')];
      if (!url.pathname.startsWith(prefix))
        throw invalid(`the request is for ${url.pathname}, which is not under ${prefix}`);
      url.pathname = url.pathname.slice(prefix.length - 1);
      return run(new Request(url, request), false);
    },
  };
}

const clients = new WeakMap<object, Map<string, Embedded>>();

const UNBOUND =
  'embed was given no Durable Object namespace. An environment such as [env.staging] and a Preview inherit no ' +
  "bindings, so each needs its own of the class Coordinator, and its own MINTID_JOURNAL. Otherwise check the binding's name";

/**
 * A client whose coordinator is part of this Worker: it calls the Durable Objects directly, with no token. It does no
 * I/O until a source is opened, so it can be called at module scope.
 */
export function embed(namespace: CoordinatorNamespace, options?: EmbedOptions): Embedded {
  if (namespace === undefined) throw invalid(UNBOUND);
  if (typeof namespace?.getByName !== 'function') {
    throw invalid(`embed needs a Durable Object namespace of the class Coordinator, not ${show(namespace)}`);
  }
  const { sources = {}, journal } = checkOptions(options);
  if (journal !== undefined && journal !== false) {
    throw invalid('journal can only be false; to have one, bind a D1 database as MINTID_JOURNAL');
  }
  const [key, known] = [toJson([checkOptions(sources, 'sources'), journal]), clients.get(namespace) ?? new Map()];
  if (!known.has(key)) {
    const declared = new Map(Object.entries(sources).map(([name, source]) => [checkName(name), toJson(source)]));
    clients.set(namespace, known.set(key, create(namespace, key, declared, journal !== false)));
  }
  return known.get(key);
}
