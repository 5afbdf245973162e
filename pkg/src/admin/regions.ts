/** The regions that a source can have. They are Cloudflare's location hints. */
export const REGIONS = [
  'wnam',
  'enam',
  'sam',
  'weur',
  'eeur',
  'apac',
  'apac-ne',
  'apac-se',
  'oc',
  'afr',
  'me',
] as const;

/** One stripe of a source that has regions. */
export interface RegionState {
  /** `null` for the first stripe, if it is in none of them. */
  region: string | null;
  /** Whether it answers and serves. */
  up: boolean;
  /** How many leases it has ever granted. */
  leases: number;
}
