/** One value for all copies of this package in a realm, such as the ESM and the CommonJS one. A name never changes. */
export function shared<Value>(name: string, initial: Value): Value {
  const realm = globalThis as Record<symbol, Value | undefined>;
  const key = Symbol.for(name);
  realm[key] ??= initial;
  return realm[key];
}
