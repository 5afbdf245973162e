import { MintError } from '../error.ts';

/** A request to one source. */
export interface SourceRequest {
  source: string;
  /** The route below the source, with its query, such as `leases?need=1` or `ids?count=3`. */
  path: string;
  body?: unknown;
  /** How long to wait for the reply. */
  patienceMs: number;
  /** Aborts when nobody wants the reply any more. */
  closing?: AbortSignal | undefined;
}

export interface SourceReply {
  /** The JSON that the HTTP route answers with. */
  body: unknown;
  /** Where a strict sequence's tickets came from, if that is known. */
  stripe?: number | undefined;
}

/** The way to a coordinator. */
export interface Transport {
  /** Tells one coordinator's stored reserves from another's. */
  readonly url: string;
  /** Whether its storage is the application's own, so that what it granted may be void after a test. */
  readonly isWipedByTests?: boolean;
  /** Rejects with a `MintError` only. */
  post(request: SourceRequest): Promise<SourceReply>;
  /** Adds to the error of a call what only the transport knows of its cause. */
  explain?(error: MintError): MintError;
}

/** Nothing answered at all, as when the device is offline. */
export class Unreachable extends MintError {}
