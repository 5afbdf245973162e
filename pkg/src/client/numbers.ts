/** Numbers for documents. Within a key and period they have no gap and no repeat. */
export interface Series {
  /**
   * Takes the next number, or gives back the one that this key and ref already have. It retries by itself, and
   * calls that wait at the same time share a request.
   */
  issue(request?: NumberRequest): Promise<IssuedNumber>;
}

export interface SeriesOptions {
  /** The longest that a call goes on trying. 10,000 by default. */
  timeoutMs?: number | undefined;
}

export interface NumberRequest {
  /** Which counter to use, such as a tenant's, a branch's or a till's. Leave it out for the key `""`. */
  key?: string;
  /** What is being numbered, such as an order's ID. Without one, a call that fails may still have spent a number. */
  ref?: string;
  /** The document's date, as `YYYY-MM-DD`. By default today, in the series' time zone. */
  date?: string | undefined;
}

export interface IssuedNumber {
  /** The number as the series' format writes it. */
  text: string;
  n: bigint;
  key: string;
  /** The year, month or day that the counter belongs to, or `""` if the series never resets. */
  period: string;
  ref: string;
  /** When it was first issued. */
  at: Date;
  /** Whether your ref had this number already. That can be from this call's own retry, after a lost reply. */
  repeated: boolean;
}
