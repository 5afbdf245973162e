// Writes the package's declarations: those that its entries reach, once for `import` and once for `require`.
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { GENERATED } from './build-wasm.ts';
import { run } from './shell.ts';

const EMITTED = `${GENERATED}/types`;
const SPECIFIER = /(?<=(?:from |import\()['"])[^'"]+/g;

export function buildTypes(entries: string[], folder: string): void {
  rmSync(EMITTED, { recursive: true, force: true });
  run('node', ['node_modules/typescript/bin/tsc', '-p', 'pkg/tsconfig.types.json']);
  const reached = new Set(entries);
  for (const name of reached) {
    const text = readFileSync(`${EMITTED}/${name}.d.ts`, 'utf8').replace(SPECIFIER, (specifier) => {
      if (!specifier.endsWith('.ts')) throw new Error(`Public types reach pkg/src/${name}.ts, and so ${specifier}`);
      reached.add(join(dirname(name), specifier.replace(/\.ts$/, '')));
      return specifier.replace(/\.ts$/, '.js');
    });
    mkdirSync(dirname(`${folder}/esm/${name}`), { recursive: true });
    writeFileSync(`${folder}/esm/${name}.d.ts`, text);
  }
  cpSync(`${folder}/esm`, `${folder}/cjs`, { recursive: true });
  writeFileSync(`${folder}/cjs/package.json`, '{ "type": "commonjs" }\n');
}
