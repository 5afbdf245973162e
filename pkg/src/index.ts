export { connect } from './client/connect.ts';
export type { ConnectOptions } from './client/http.ts';
export type {
  BackfillOptions,
  Client,
  Ids,
  LeaseStore,
  OfflineIds,
  OfflineOptions,
  OpenOptions,
  Past,
  Stock,
} from './client/ids.ts';
export type { IssuedNumber, NumberRequest, Series, SeriesOptions } from './client/numbers.ts';
export { createSnowflake, type SnowflakeOptions } from './client/snowflake.ts';
export { type ErrorCode, MintError } from './error.ts';
export type { RandomGenerator, TimedGenerator } from './formats/generators.ts';
export { ksuid } from './formats/ksuid.ts';
export { type NanoidGenerator, type NanoidOptions, nanoid } from './formats/nanoid.ts';
export type { TimeOptions } from './formats/options.ts';
export { reseed } from './formats/reseed.ts';
export { type TypeId, type TypeIdGenerator, typeid } from './formats/typeid.ts';
export { ulid } from './formats/ulid.ts';
export { uuidv4, uuidv7 } from './formats/uuid.ts';
export { bounds } from './reading/bounds.ts';
export { type ConvertOptions, convert, type Encoding } from './reading/convert.ts';
export { type IdType, idType } from './reading/id-type.ts';
export { type InspectOptions, inspect, type Reading } from './reading/inspect.ts';
export type { CustomLayout, Layout, Preset } from './reading/layout.ts';
export { timeOf } from './reading/time-of.ts';
