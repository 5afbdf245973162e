/** The stable name of what went wrong. */
export type ErrorCode =
  | 'invalid_argument'
  | 'invalid_id'
  | 'layout_expired'
  | 'unauthorized'
  | 'forbidden'
  | 'unknown_source'
  | 'not_found'
  | 'conflict'
  | 'strict_source'
  | 'exhausted'
  | 'too_large'
  | 'quota_exceeded'
  | 'unavailable'
  | 'not_ready'
  | 'rewound'
  | 'closed'
  | 'storage_failed'
  | 'unsupported_runtime';

/** Every error that mintid throws. */
export class MintError extends Error {
  override name = 'MintError';
  /** What went wrong. Later releases may add codes. */
  declare code: ErrorCode | (string & {});
  /** How long to wait before trying again, where waiting helps. */
  declare retryAfterMs?: number;

  constructor(code: ErrorCode | (string & {}), message: string, retryAfterMs?: number) {
    super(message);
    this.code = code;
    if (retryAfterMs !== undefined) this.retryAfterMs = retryAfterMs;
  }
}
