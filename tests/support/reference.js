import { existsSync, readFileSync } from 'node:fs';

/** A JSON file from the reference folder beside the checkout, and the options that skip a test where it is absent. */
export function reference(name) {
  const file = new URL(`../../../shared/${name}`, import.meta.url);
  if (!existsSync(file)) return [[], { skip: `${name} is not beside the checkout` }];
  return [JSON.parse(readFileSync(file, 'utf8')), {}];
}
