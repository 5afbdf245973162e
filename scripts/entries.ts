// The package's entry points, and the fields of package.json that follow from them.
import { readFileSync, writeFileSync } from 'node:fs';

/** Each is built from `pkg/src/NAME.ts`. To add one, add its line and run `npm run format`. */
const ENTRIES = {
  index: 'anywhere',
  uuid: 'anywhere',
  codes: 'anywhere',
  testing: 'anywhere',
  admin: 'anywhere',
  worker: 'workerd',
} satisfies Record<string, 'anywhere' | 'workerd'>;

export const ALL_ENTRIES = Object.keys(ENTRIES);
export const PORTABLE_ENTRIES = Object.entries(ENTRIES).flatMap(([name, runs]) => (runs === 'workerd' ? [] : name));
/** These share their generators. */
export const MINTING_ENTRIES = ['index', 'uuid'];
/** `mintid/js` has these too. */
export const PLAIN_ENTRIES = [...MINTING_ENTRIES, 'codes'];
/** These are also built with no wasm for edge runtimes, so that they share a `MintError` there. */
export const PLAIN_EDGE_ENTRIES = [...PLAIN_ENTRIES, 'admin'];

export const sourceOf = (name: string) => `pkg/src/${name}.ts`;

const dist = (path: string) => `./pkg/dist/${path}`;

const types = (name: string) => ({ import: dist(`types/esm/${name}.d.ts`), require: dist(`types/cjs/${name}.d.ts`) });
const plain = (name: string) => ({ import: dist(`js/${name}.js`), require: dist(`js/${name}.cjs`) });
const plainEdge = (name: string) => dist(`js/edge/${name}.js`);
const subpath = (base: string, name: string) => (name === 'index' ? base : `${base}/${name}`);

/** A resolver takes the first condition that it knows, so the order matters. */
function conditions(name: string) {
  const portable = PORTABLE_ENTRIES.includes(name);
  return {
    types: types(name),
    ...(PLAIN_ENTRIES.includes(name) && { 'react-native': plain(name) }),
    // Only Nitro sets this one. It sets `workerd` too, but by default cannot import wasm.
    ...(PLAIN_EDGE_ENTRIES.includes(name) && { wintercg: plainEdge(name) }),
    workerd: dist(`workerd/${name}.js`),
    ...(portable && {
      'edge-light': dist(`edge-light/${name}.js`),
      node: { module: dist(`node/${name}.js`), import: dist(`node/${name}.js`) },
      module: dist(`inline/${name}.js`),
    }),
    import: dist(`${portable ? 'inline' : 'workerd'}/${name}.js`),
    require: dist(`node/${name}.cjs`),
  };
}

function manifest(): { found: string; wanted: string } {
  const found = readFileSync('package.json', 'utf8');
  const subpaths = [
    ...ALL_ENTRIES.map((name) => [subpath('.', name), conditions(name)] as const),
    ...PLAIN_ENTRIES.map(
      (name) => [subpath('./js', name), { types: types(name), workerd: plainEdge(name), ...plain(name) }] as const,
    ),
  ];
  const forNode10 = subpaths.slice(1).map(([path, { types }]) => [path.slice(2), [types.require]]);
  const fields = {
    typesVersions: { '*': Object.fromEntries(forNode10) },
    exports: {
      ...Object.fromEntries(subpaths),
      // Not for users: see second-bundler.ts.
      './workerd/*': { workerd: dist('parts/*.js'), default: dist('parts/none.cjs') },
      './package.json': './package.json',
    },
  };
  return { found, wanted: `${JSON.stringify({ ...JSON.parse(found), ...fields }, null, 2)}\n` };
}

export function writeExports(): void {
  writeFileSync('package.json', manifest().wanted);
}

export function checkExports(): void {
  const { found, wanted } = manifest();
  if (found !== wanted) throw new Error("package.json's exports differ from scripts/entries.ts; run `npm run format`");
}
