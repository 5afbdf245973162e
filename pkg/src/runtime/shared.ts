/** The last resort, where nothing that other copies can reach may be changed. */
const unshared = {};

/** One value for all copies of this package in a realm, such as the ESM and the CommonJS one. A name never changes. */
export function shared<Value>(name: string, initial: Value): Value {
  const key = Symbol.for(name);
  // Freezing the global object leaves the built-ins open.
  const home = [globalThis, Symbol].find((place) => key in place || Object.isExtensible(place)) ?? unshared;
  const values = home as Record<symbol, Value | undefined>;
  values[key] ??= initial;
  return values[key];
}
