export { type Admin, type AdminOptions, connectAdmin } from './admin/client.ts';
export type { Journal, JournalHealth, JournalOwner, Sweep } from './admin/journal.ts';
export { type ProvedLease, type VerifyOptions, verifyProof } from './admin/proofs.ts';
export type { Recovery, Restored, RestoreRequest, RestoreState, RestoreWords, Snapshot } from './admin/recovery.ts';
export { REGIONS, type RegionState } from './admin/regions.ts';
export type * from './admin/sources.ts';
export { MintError } from './error.ts';
