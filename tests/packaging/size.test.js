import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { buildSync } from 'esbuild';
import { BUDGETS, gzippedBytes } from '../../scripts/bundle-size.ts';

for (const { what, source, maxBytes } of BUDGETS) {
  test(`a browser bundle of ${what} is at most ${maxBytes} bytes gzipped`, (context) => {
    const bytes = gzippedBytes(source);
    context.diagnostic(`${bytes} bytes`);
    assert.ok(bytes <= maxBytes, `it is ${bytes}`);
  });
}

test('a bundle for Node takes in nothing that is there for frameworks on Cloudflare', () => {
  const stdin = { contents: "export { uuidv7 } from 'mintid'", resolveDir: join(import.meta.dirname, '../..') };
  const { metafile } = buildSync({
    stdin,
    bundle: true,
    platform: 'node',
    format: 'esm',
    write: false,
    metafile: true,
  });
  const others = Object.keys(metafile.inputs).filter((path) => !/dist\/(node\/|parts\/none)/.test(path));
  assert.deepEqual(others, ['<stdin>']);
});
