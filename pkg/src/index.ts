export { type ErrorCode, MintError } from './error.ts';
export { reseed, type TimeOptions } from './formats/batch.ts';
export { type RandomGenerator, type TimedGenerator, uuidv4, uuidv7 } from './formats/uuid.ts';
export type { CustomLayout, Layout, Preset } from './layout.ts';
