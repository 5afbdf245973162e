import { createRequire } from 'node:module';
import * as imported from 'mintid';

const copies = [imported, createRequire(import.meta.url)('mintid')];
const generators = copies.map(({ createSnowflake }) => createSnowflake({ worker: 7 }));
const snowflakes = Array.from({ length: 10_000 }, (_, index) => String(generators[index % 2].nextSync()));

// With entropy made constant, an ID shows whether its copy has dropped what it had drawn before.
for (const { uuidv4 } of copies) uuidv4();
crypto.getRandomValues = (bytes) => bytes.fill(0);
imported.reseed();
const reseeded = copies.map(({ uuidv4 }) => uuidv4());

console.log(JSON.stringify({ areTwo: copies[0].uuidv7 !== copies[1].uuidv7, snowflakes, reseeded }));
