// Turns a wasm module into plain JavaScript that starts, and is called, exactly as the module would be.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import binaryen from 'binaryen';
import { transformSync } from 'esbuild';
import { rewrite } from './rewrite.ts';

interface Signature {
  /** Whether each parameter is an `i64`. */
  wide: boolean[];
  wideResult: boolean;
}

function signatureOf(func: binaryen.FunctionRef): Signature {
  const { params, results } = binaryen.getFunctionInfo(func);
  return {
    wide: binaryen.expandType(params).map((type) => type === binaryen.i64),
    wideResult: results === binaryen.i64,
  };
}

// wasm2js passes an `i64` as two `i32`s, and returns its high half through a variable. The glue deals in `bigint`s.
const HALVES = `
  let highHalf = 0;
  const env = { setTempRet0: (half) => { highHalf = half; }, getTempRet0: () => highHalf };
  const low = (whole) => Number(BigInt.asIntN(32, whole));
  const high = (whole) => Number(BigInt.asIntN(32, whole >> 32n));
  const join = (low, high) => BigInt(high | 0) << 32n | BigInt(low >>> 0);
  const giveBack = (whole) => { highHalf = high(whole); return low(whole); };`;

function adaptExport(target: string, { wide, wideResult }: Signature): string {
  const call = `inner(${wide.map((isWide, at) => (isWide ? `low(a${at}), high(a${at})` : `a${at}`))})`;
  const adapter = `(${wide.map((_, at) => `a${at}`)}) => ${wideResult ? `join(${call}, highHalf)` : call}`;
  return `{ const inner = ${target}; ${target} = ${adapter}; }`;
}

function adaptImport(target: string, { wide, wideResult }: Signature): string {
  const call = `inner(${wide.map((isWide, at) => (isWide ? `join(a${at}, b${at})` : `a${at}`))})`;
  const parameters = wide.map((isWide, at) => (isWide ? `a${at}, b${at}` : `a${at}`));
  return `{ const inner = ${target}; ${target} = (${parameters}) => ${wideResult ? `giveBack(${call})` : call}; }`;
}

/** Statements that wrap each import and each export that has an `i64`. */
function adapters(module: binaryen.Module): { imports: string[]; exports: string[] } {
  const needsOne = ({ wide, wideResult }: Signature) => wideResult || wide.includes(true);
  const [imports, exports]: [string[], string[]] = [[], []];
  for (let index = 0; index < module.getNumFunctions(); index++) {
    const func = module.getFunctionByIndex(index);
    const { module: from, base } = binaryen.getFunctionInfo(func);
    const signature = signatureOf(func);
    if (from && needsOne(signature)) imports.push(adaptImport(`imports['${from}'].${base}`, signature));
  }
  for (let index = 0; index < module.getNumExports(); index++) {
    const { kind, name, value } = binaryen.getExportInfo(module.getExportByIndex(index));
    const signature = kind === binaryen.ExternalFunction && signatureOf(module.getFunction(value));
    if (signature && needsOne(signature)) exports.push(adaptExport(`exports.${name}`, signature));
  }
  return { imports, exports };
}

/** A cast that stops at the ends of the integer's range, and makes 0 of NaN, as Rust's `as` does. */
function saturatingCast(instruction: string): string {
  const [int, , , float, sign] = instruction.split(/[._]/);
  const count = 1n << BigInt(int?.slice(1) ?? 0);
  const [min, max] = sign === 's' ? [-count / 2n, count / 2n - 1n] : [0n, count - 1n];
  const give = (value: bigint, comparison: string, other: string) =>
    `(if (${float}.${comparison} (local.get 0) ${other}) (then (return (${int}.const ${value}))))`;
  return `(func $${instruction} (param ${float}) (result ${int})
    ${give(0n, 'ne', '(local.get 0)')}
    ${give(min, 'le', `(${float}.const ${min})`)}
    ${give(max, 'ge', `(${float}.const ${max + 1n})`)}
    (${int}.trunc_${float}_${sign} (local.get 0)))`;
}

/** Replaces the instructions that wasm2js lacks. Binaryen's own pass for the casts assumes C's rules, not Rust's. */
function lowered(file: string): binaryen.Module {
  const { Features } = binaryen;
  const casts = new Set<string>();
  const text = binaryen
    .readBinary(readFileSync(file))
    .emitText()
    .replace(/(?<=^ *\()i\d\d\.trunc_sat_f\d\d_[su]/gm, (cast) => casts.add(cast) && `call $${cast}`);
  const module = binaryen.parseText(rewrite(text, /\)\s*$/, () => `${[...casts].map(saturatingCast).join('')})`));
  module.setFeatures(Features.BulkMemory | Features.BulkMemoryOpt | Features.MutableGlobals | Features.SignExt);
  module.runPasses(['signext-lowering']);
  if (!module.validate()) throw new Error(`${file} uses something that cannot become JavaScript`);
  return module;
}

/** The module's data as text, which compresses far better than base64. */
function dataAsText(code: string): string {
  const write = `function writeData(start, text) {
    for (let index = 0; index < text.length; index++) bufferView[start + index] = text.charCodeAt(index);
  }`;
  const called = rewrite(
    code,
    /base64DecodeToExistingUint8Array\(bufferView, (\d+), "(.*)"\)/g,
    (_, start, data = '') => `writeData(${start}, ${JSON.stringify(atob(data))})`,
  );
  return rewrite(called, /^ {2}var base64ReverseLookup.*?return uint8Array;\s+\}/ms, write);
}

/** The source of a module whose default export is a `Start`. */
export function wasmToJs(file: string): string {
  const module = lowered(file);
  const input = file.replace(/\.wasm$/, '-lowered.wasm');
  writeFileSync(input, module.emitBinary());
  // Below -O3, each 64-bit shift by a constant still tests that constant as it runs.
  const output = execFileSync('node', ['node_modules/binaryen/bin/wasm2js', input, '-O3', '--enable-bulk-memory'], {
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  });
  const code = rewrite(rewrite(output, /^var retasmFunc = .*/ms, ''), /^import .*/gm, '');
  const { imports, exports } = adapters(module);
  const source = `export default function start(imports) {
    ${dataAsText(code)}
    ${HALVES}
    ${imports.join('\n')}
    const exports = asmFunc(Object.assign(imports, { env }));
    ${exports.join('\n')}
    return { exports };
  }`;
  return transformSync(source, { minify: true, format: 'esm' }).code;
}
