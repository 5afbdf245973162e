// `mintid/testing`: repeatable IDs, and leased ones with no server.
export { type TestClientOptions, testClient } from './testing/client.ts';
export { type FreezeOptions, freeze, reset } from './testing/freeze.ts';
