import { InputError } from './command.ts';

/** The most that the server takes in the request that defines a source. */
export const MAX_DEFINITION_KIB = 16;

/** A plan may be larger than that, so it would pass where the change itself then fails. */
export function checkSize(what: string, definition: unknown): void {
  if (Buffer.byteLength(JSON.stringify(definition)) <= MAX_DEFINITION_KIB * 1024) return;
  throw new InputError(`${what} is over the server's limit of ${MAX_DEFINITION_KIB} KiB; shorten it`);
}
