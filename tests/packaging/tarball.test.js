// The package's manifest and types, as other tools read them.
import assert from 'node:assert/strict';
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { consumer, ROOT, rootTool, tarball, tool } from './support.js';

const project = await consumer('typescript');

test('publint has nothing to say', async () => {
  const { output } = await project.run(tool('publint'), ['run', await tarball(), '--strict']);
  assert.match(output, /All good/);
});

test('attw finds no problem, in any entry or resolution', async () => {
  const { output } = await project.run(tool('attw'), [await tarball(), '--no-definitely-typed']);
  assert.match(output, /No problems found/);
});

const STRICT = { strict: true, exactOptionalPropertyTypes: true, skipLibCheck: false, declaration: true };
const BROWSER = { lib: ['es2020', 'dom'], types: [] };
const NODE = { lib: ['es2020'], types: ['node'], typeRoots: [join(ROOT, 'node_modules/@types')] };
const NODENEXT = { module: 'nodenext' };
const BUNDLER = { module: 'esnext', moduleResolution: 'bundler' };

cpSync(project.path('main.ts'), project.path('main.cts'));

for (const [name, tsc, options, sources] of [
  ['5.0 with nodenext', tool('tsc'), { ...NODENEXT, ...BROWSER }, ['main.ts', 'main.cts']],
  ['5.0 with bundler', tool('tsc'), { ...BUNDLER, ...BROWSER }, ['main.ts']],
  ['5.0 with node10', tool('tsc'), { module: 'commonjs', ...BROWSER }, ['main.cts']],
  ['7 with nodenext and no DOM', rootTool('tsc'), { ...NODENEXT, ...NODE }, ['main.ts', 'main.cts']],
  ['7 with bundler', rootTool('tsc'), { ...BUNDLER, ...BROWSER }, ['main.ts']],
]) {
  test(`TypeScript ${name}`, async () => {
    rmSync(project.path('out'), { recursive: true, force: true });
    const compilerOptions = { ...STRICT, ...options, target: 'es2020', outDir: 'out' };
    project.write('tsconfig.json', { compilerOptions, files: [...sources, 'worker.ts'] });
    await project.run(tsc, []);
    for (const source of sources) {
      const { stdout } = await project.run('node', [`out/${source.replace(/ts$/, 'js')}`]);
      assert.equal(stdout, 'uuid,typeid,uuid,snowflake\n');
    }
  });
}
