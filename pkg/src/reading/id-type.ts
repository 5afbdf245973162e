import { checkKnownOptions, checkOptionalText, checkText } from '../arguments.ts';
import { MintError } from '../error.ts';
import type { TypeId } from '../formats/typeid.ts';
import { idText } from './id-text.ts';
import type { Layout } from './layout.ts';
import { readModule } from './module.ts';

type Outcome<Id> =
  { readonly value: Id; readonly issues?: undefined } | { readonly issues: readonly { message: string }[] };

type JsonSchema = { type: 'string'; pattern: string };

/** Checks IDs of one type. */
export interface IdType<Id> {
  /** Whether `value` is such an ID in its canonical form. It never throws. */
  is(value: unknown): value is Id;
  /** Takes an ID as people type it, and gives its canonical form, or throws `invalid_id`. */
  parse(value: unknown): Id;
  /** `parse` for Zod's `transform`: it adds an issue where `parse` would throw. */
  transform(value: unknown, context: { addIssue(issue: { code: 'custom'; message: string }): void }): Id;
  /** The shape of the canonical text. A KSUID or a Snowflake can have it and yet be too great. */
  readonly pattern: RegExp;
  /** The ID as JSON carries it, for OpenAPI and the like. */
  readonly jsonSchema: JsonSchema;
  /** Standard Schema 1 and Standard JSON Schema 1, by which frameworks call `parse` and find `jsonSchema`. */
  readonly '~standard': {
    readonly version: 1;
    readonly vendor: string;
    readonly validate: (value: unknown) => Outcome<Id>;
    readonly jsonSchema: { readonly input: () => JsonSchema; readonly output: () => JsonSchema };
    readonly types?: { readonly input: string | Id; readonly output: Id } | undefined;
  };
}

/** TypeIDs with one prefix, or with any if none is given. */
export function idType<const Prefix extends string = string>(
  format: 'typeid',
  options?: { prefix?: Prefix | undefined },
): IdType<TypeId<Prefix>>;
/** Snowflakes of a layout, which is `standard` by default. */
export function idType(format: 'snowflake', options?: { layout?: Layout | undefined }): IdType<bigint>;
/** IDs of one format. `uuid` accepts any version, even one that no RFC defines. */
export function idType(format: 'uuid' | 'uuidv4' | 'uuidv7' | 'ulid' | 'ksuid' | 'typeid'): IdType<string>;
export function idType(
  format: string,
  options?: { prefix?: string | undefined; layout?: Layout | undefined },
): IdType<string | bigint> {
  const { prefix, layout } = checkKnownOptions(options, 'prefix', 'layout');
  const type = [checkText('format', format), checkOptionalText('prefix', prefix), layout] as const;
  // The core describes the canonical form, so that checking one needs no call into wasm.
  const [pattern = '', greatest = ''] = readModule()
    .describeType(...type)
    .split(' ');
  const read = (value: unknown) => readModule().parseAs(idText(value, 'invalid_id'), ...type);

  if (format.trim().toLowerCase() === 'snowflake') {
    const last = BigInt(greatest);
    const is = (value: unknown): value is bigint => typeof value === 'bigint' && value >= 0n && value <= last;
    return schema(pattern, is, (value) => BigInt(read(value)));
  }
  const canonical = new RegExp(pattern);
  const is = (value: unknown): value is string =>
    typeof value === 'string' && canonical.test(value) && (greatest === '' || value <= greatest);
  return schema(pattern, is, read);
}

/** The core writes a repeated class out, which matches faster. People read a count more easily. */
const withCounts = (pattern: string) =>
  pattern.replace(/(\[[^\]]+\])\1+(?![*{])/g, (run, one) => `${one}{${run.length / one.length}}`);

function schema<Id>(written: string, is: (value: unknown) => value is Id, read: (value: unknown) => Id): IdType<Id> {
  const parse = (value: unknown) => (is(value) ? value : read(value));
  const validate = (value: unknown): Outcome<Id> => {
    try {
      return { value: parse(value) };
    } catch (error) {
      if (error instanceof MintError && error.code === 'invalid_id') return { issues: [{ message: error.message }] };
      throw error;
    }
  };
  const pattern = withCounts(written);
  const describe = (): JsonSchema => ({ type: 'string', pattern });
  return {
    is,
    parse,
    transform(value, context) {
      const outcome = validate(value);
      if (!outcome.issues) return outcome.value;
      for (const { message } of outcome.issues) context.addIssue({ code: 'custom', message });
      // Zod ignores what comes with an issue.
      return undefined as never;
    },
    pattern: new RegExp(pattern),
    jsonSchema: describe(),
    '~standard': { version: 1, vendor: 'mintid', validate, jsonSchema: { input: describe, output: describe } },
  };
}
