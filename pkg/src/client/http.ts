import { checkOptions, invalid } from '../arguments.ts';
import { MintError } from '../error.ts';
import { startTimer } from './timers.ts';
import { type SourceReply, type SourceRequest, type Transport, Unreachable } from './transport.ts';

/** Over four times the largest answer that a source gives. */
const MAX_SOURCE_REPLY_BYTES = 1024 * 1024;
const MAX_REPLY_BYTES = 64 * 1024 * 1024;

export interface ConnectOptions {
  /** Where the Worker is. */
  url: string | URL;
  /** A function is called for the first request, and again whenever its token is refused. */
  token?: string | (() => Promise<string> | string) | undefined;
  /** Used in place of the global one, such as `(url, init) => env.MINTID.fetch(url, init)` for a service binding. */
  fetch?: ((url: string, init: RequestInit) => Promise<Response>) | undefined;
}

export interface Reply {
  body: unknown;
  headers: Headers;
  status: number;
}

/** How far a request has got. */
interface Progress {
  /** The token that it waits for. */
  renewal?: Promise<string> | undefined;
}

/** Checked here, because `fetch` would quote a malformed one in its error. */
function checkToken(token: unknown): string {
  if (typeof token === 'string' && /^[ -~]*$/.test(token.trim())) return token.trim();
  throw invalid('token must be printable ASCII text, or a function that gives it');
}

function checkUrl(text: string | URL | undefined): string {
  try {
    const url = new URL(text as string);
    if (/^https?:$/.test(url.protocol) && url.href === url.origin + url.pathname) return url.href.replace(/\/+$/, '');
  } catch {}
  throw invalid('url must be an http or https address, with no user, query or fragment');
}

const PLAIN_CODES: Record<number, string> = {
  401: 'unauthorized',
  403: 'forbidden',
  404: 'not_found',
  413: 'too_large',
};

/** A `Retry-After`, which is seconds or a date. */
function waitMs(retryAfter: string | null): number | undefined {
  const ms = /^\d+$/.test(`${retryAfter}`) ? Number(retryAfter) * 1000 : Date.parse(`${retryAfter}`) - Date.now();
  return ms > 0 ? ms : undefined;
}

/** The error in a response. One that is not ours comes from something in between. */
function refusal({ status, headers, redirected, url }: Response, problem: unknown): MintError {
  const { code, detail, retryAfterMs } = Object(problem);
  const error =
    typeof code === 'string' && typeof detail === 'string'
      ? new MintError(code, detail, typeof retryAfterMs === 'number' ? retryAfterMs : undefined)
      : new MintError(
          PLAIN_CODES[status] ?? 'unavailable',
          `the server answered ${status}, and not as mintid does`,
          waitMs(headers.get('retry-after')),
        );
  // The rest of that address may hold a secret.
  if (redirected) {
    error.message += `, after a redirect to ${new URL(url).origin}, which can drop the token or the body; connect to the address that it leads to`;
  }
  return error;
}

/** The JSON in a response, or `undefined`. No more than `maxBytes` of it is ever held. */
async function readJson(response: Response, maxBytes: number): Promise<unknown> {
  // React Native's responses have no stream.
  const reader = response.body?.getReader();
  if (!reader) return response.json().catch(() => undefined);
  const decoder = new TextDecoder();
  let [text, bytes] = ['', 0];
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    bytes += chunk.value.length;
    if (bytes > maxBytes) {
      reader.cancel().catch(() => {});
      throw new MintError('too_large', `the answer is over ${maxBytes} bytes, so it is not mintid's; check the url`);
    }
    text += decoder.decode(chunk.value, { stream: true });
  }
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The HTTP side of a client. Every failure is a `MintError`. */
export class Server implements Transport {
  readonly url: string;
  readonly #fetch: ConnectOptions['fetch'];
  readonly #newToken: (() => Promise<string> | string) | undefined;
  #token: string | undefined;
  /** The call of the token function that is under way. */
  #renewal: Promise<string> | undefined;
  readonly #sharesRenewal: boolean;

  /** In a Worker, a request cannot wait for a token that another is fetching, so there `sharesRenewal` is false. */
  constructor(options: ConnectOptions, sharesRenewal = false) {
    this.#sharesRenewal = sharesRenewal;
    const { url, token, fetch } = checkOptions(options);
    if (fetch !== undefined && typeof fetch !== 'function') throw invalid('fetch must be a function');
    this.url = checkUrl(url);
    this.#fetch = fetch;
    if (typeof token === 'function') this.#newToken = token;
    else if (token !== undefined) this.#token = checkToken(token);
  }

  async post({ source, path, body, patienceMs, closing }: SourceRequest): Promise<SourceReply> {
    const route = `/v1/sources/${source}/${path}`;
    const reply = await this.send('POST', route, body, patienceMs, closing, MAX_SOURCE_REPLY_BYTES);
    const stripe = reply.headers.get('mintid-stripe');
    return { body: reply.body, stripe: stripe === null ? undefined : Number(stripe) };
  }

  /** Names the token function, if a call has run out of time before its request has. */
  explain(error: MintError): MintError {
    if (!this.#renewal || error.code !== 'unavailable' || error.cause) return error;
    return new MintError(error.code, `${error.message} (the token function gave no answer)`, error.retryAfterMs);
  }

  /** Gives up after `patienceMs`, or when `closing` aborts, even if a custom `fetch` heeds no signal. */
  async send(
    method: string,
    path: string,
    body: unknown,
    patienceMs: number,
    closing?: AbortSignal,
    maxBytes = MAX_REPLY_BYTES,
  ): Promise<Reply> {
    const controller = new AbortController();
    const abort = () => controller.abort();
    const timer = startTimer(abort, patienceMs, false);
    closing?.addEventListener('abort', abort);
    const aborted = new Promise<never>((_, reject) => {
      controller.signal.onabort = () => reject(new Error(`no answer within ${patienceMs} ms`));
    });
    const progress: Progress = {};
    try {
      const init = { method, body: JSON.stringify(body), signal: controller.signal };
      return await Promise.race([aborted, this.#exchange(this.url + path, init, maxBytes, progress)]);
    } catch (error) {
      if (error instanceof MintError) throw error;
      const { message, cause } = Object(error);
      // The next request calls a function that hangs again.
      if (progress.renewal && progress.renewal === this.#renewal && !closing?.aborted) this.#renewal = undefined;
      const what = progress.renewal ? 'the token function gave' : `${this.url} cannot be reached:`;
      const unreachable = new Unreachable('unavailable', `${what} ${cause?.code ?? message}`);
      throw Object.assign(unreachable, { cause: error });
    } finally {
      clearTimeout(timer);
      closing?.removeEventListener('abort', abort);
    }
  }

  async #exchange(url: string, init: RequestInit, maxBytes: number, progress: Progress): Promise<Reply> {
    const isFresh = this.#token === undefined;
    if (isFresh && this.#newToken) progress.renewal = this.#renewToken(this.#newToken);
    const token = progress.renewal ? await progress.renewal : this.#token;
    progress.renewal = undefined;
    const headers = { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) };
    const send = this.#fetch ?? fetch;
    const response = await send(url, { ...init, headers });
    const body = await readJson(response, maxBytes);
    if (response.ok && body !== undefined) return { body, headers: response.headers, status: response.status };
    if (response.status === 401 && this.#newToken) {
      if (this.#token === token) this.#token = undefined;
      if (!isFresh) return this.#exchange(url, init, maxBytes, progress);
    }
    throw refusal(response, body);
  }

  #renewToken(newToken: () => Promise<string> | string): Promise<string> {
    if (this.#renewal && this.#sharesRenewal) return this.#renewal;
    const renewal = this.#fetchToken(newToken).finally(() => {
      if (this.#renewal === renewal) this.#renewal = undefined;
    });
    this.#renewal = renewal;
    return renewal;
  }

  async #fetchToken(newToken: () => Promise<string> | string): Promise<string> {
    let token: string;
    try {
      token = await newToken();
    } catch (cause) {
      // Its message is the application's, and could hold a secret.
      throw Object.assign(new MintError('unavailable', 'the token function failed'), { cause });
    }
    this.#token = checkToken(token);
    return this.#token;
  }
}
