// Turns wasm-bindgen's glue into a module that exports one function, `bind`.
import { rewrite } from './rewrite.ts';

type Edit = [mention: string, pattern: RegExp, replacement: string];

/** The glue has only the helpers that its module needs. If it mentions one, the pattern must match. */
const EDITS: Edit[] = [
  // `bind` is given the means to start the module.
  ['', /^(async function __wbg_(load|init)|function initSync)\(.*?^\}/gms, ''],
  ['', /^export (?=function|class)|^export \{.*$/gm, ''],
  // Only messages that are never shown describe a value this way.
  ['debugString', /^function debugString\(.*?^\}/ms, 'const debugString = (value) => typeof value;'],
  // All modules share one decoder.
  ['decodeText', /^let cachedTextDecoder = .*?^function decodeText\(.*?^\}/ms, ''],
  ['decodeText', /decodeText\(ptr >>> 0, len\)/, 'utf8.decode(getUint8ArrayMemory0(), ptr >>> 0, len)'],
  // Every runtime that has `TextEncoder` has `encodeInto` by now.
  ['cachedTextEncoder', /^if \(!\('encodeInto' in cachedTextEncoder\)\).*?^\}/ms, ''],
];

const PLAIN_EDITS: Edit[] = [
  // When wasm2js's memory grows, the old buffer is left as it was, so only its identity shows that a view is stale.
  ['Memory0', /if \((cached\w+Memory0) === null \|\|.*\) \{$/gm, 'if ($1?.buffer !== wasm.memory.buffer) {'],
  ['cachedTextEncoder', /new TextEncoder\(\)/, 'new utf8.Encoder()'],
];

/**
 * wasm-bindgen's glue does work as it loads. Inside a function it does none until first use, and a bundler can drop
 * it, with the module's bytes, when nothing calls that function.
 */
export function wrapGlue(glue: string, kind: 'wasm' | 'plain'): string {
  const exported = [...glue.matchAll(/^export (?:function|class) (\w+)/gm)].map((match) => match[1]);
  const edits = [...EDITS, ...(kind === 'plain' ? PLAIN_EDITS : [])].filter(([mention]) => glue.includes(mention));
  return [
    "import * as utf8 from 'runtime:text';",
    "import { MintError } from '../src/error.ts';",
    "import { fillRandom } from '../src/formats/sources.ts';",
    'export function bind(start) {',
    edits.reduce((text, [, pattern, replacement]) => rewrite(text, pattern, replacement), glue),
    '__wbg_finalize_init(start(__wbg_get_imports()));',
    `return { raw: wasm, memoryBytes: getUint8ArrayMemory0, ${exported.join(', ')} };`,
    '}',
  ].join('\n');
}

export function glueTypes(name: string): string {
  return `import type { Start } from '../src/runtime/lazy.ts';
export function bind(start: Start): typeof import('./${name}-glue.js') & {
  /** The exports without their glue, for a call that passes only numbers and cannot spare the time. */
  raw: import('./${name}-glue.js').InitOutput;
  /** All of the module's memory. It gives a new array once the memory has grown. */
  memoryBytes(): Uint8Array;
};
`;
}
