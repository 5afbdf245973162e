import start from 'wasm:testing';
import { bind } from '../../generated/testing.js';
import { checkOptions, invalid, show } from '../arguments.ts';
import type { SourceReply, SourceRequest, Transport } from '../client/transport.ts';
import { MintError } from '../error.ts';
import { lazy } from '../runtime/lazy.ts';

const ledgerModule = /* @__PURE__ */ lazy(start, bind);

type Post = (route: string, number: number | undefined, total: number | undefined, body: string) => string;

/** The key of proofs, and whom they name. */
type Signer = { key: string; subject: string | undefined };

const toJson = (value: unknown) => JSON.stringify(value, (_, part) => (typeof part === 'bigint' ? `${part}` : part));

/** Returns a function that gives the date in `timeZone` as `YYYY-MM-DD`. */
function calendar(timeZone: string): (unixMs: number) => string {
  try {
    const format = new Intl.DateTimeFormat('en-US', { timeZone, year: 'numeric', month: '2-digit', day: '2-digit' });
    return (unixMs) => format.format(unixMs).replace(/(\d+)\/(\d+)\/(\d+)/, '$3-$1-$2');
  } catch {
    throw invalid(`timeZone must be an IANA name, such as Europe/Berlin, not ${show(timeZone)}`);
  }
}

function define(name: string, definition: unknown): Post {
  try {
    const source = new (ledgerModule().Source)(
      name,
      toJson(checkOptions(definition as object, 'a definition')),
      Date.now(),
    );
    const dateAt = source.timeZone === undefined ? () => '' : calendar(source.timeZone);
    return (route, number, total, body) => source.post(route, number, total, body, Date.now(), dateAt(Date.now()));
  } catch (error) {
    if (error instanceof MintError) error.message = `source ${show(name)}: ${error.message}`;
    throw error;
  }
}

/** A coordinator in memory. It sets no timer, so that it answers under fake ones too. */
export class MemoryCoordinator implements Transport {
  // A reserve that a browser has stored for another one is none of this one's.
  readonly url = `memory:${Math.random()}`;
  readonly #sources: Map<string, Post>;
  readonly #signer: Signer;

  constructor(definitions: object, signer: Signer) {
    this.#signer = signer;
    this.#sources = new Map(Object.entries(definitions).map(([name, definition]) => [name, define(name, definition)]));
  }

  async post({ source, path, body = {} }: SourceRequest): Promise<SourceReply> {
    const post = this.#sources.get(source);
    if (!post) throw new MintError('unknown_source', `no source is named ${show(source)}; pass it to testClient`);
    const [, route = '', ...query] = /^(\w+)(?:\?\w+=(\d+))?(?:&total=(\d+))?/.exec(path) ?? [];
    const [number, total] = query.map((digits) => (digits ? Number(digits) : undefined));
    const reply = JSON.parse(post(route, number, total, toJson(body)));
    if (!path.includes('&proof=')) return reply;
    const [held = '', { key, subject }] = [/&extend=([^&]*)/.exec(path)?.[1], this.#signer];
    return { body: JSON.parse(ledgerModule().Source.prove(source, toJson(reply.body), held, subject, key)) };
  }
}
