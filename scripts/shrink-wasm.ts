// Usage: shrink-wasm.ts INPUT GLUE OUTPUT speed|size|tests
import { readFileSync, writeFileSync } from 'node:fs';
import binaryen from 'binaryen';
import { hideMachinePaths } from './paths.ts';
import { rewrite } from './rewrite.ts';

const [input = '', gluePath = '', output = '', goal = ''] = process.argv.slice(2);

const serials = new Map<string, string>();
/** wasm-bindgen ends the name of each import with a hash, where a serial number of that length does as well. */
function numberImports(text: string): string {
  return rewrite(text, /(?<=__wbg_\w+?_)[0-9a-f]{16}/g, (hash = '') => {
    if (!serials.has(hash)) serials.set(hash, String(serials.size).padStart(hash.length, '0'));
    return serials.get(hash) ?? hash;
  });
}

const glue = numberImports(readFileSync(gluePath, 'utf8'));
writeFileSync(gluePath, glue);
const { Features } = binaryen;
const wasm = hideMachinePaths(numberImports(readFileSync(input, 'latin1')));
const module = binaryen.readBinary(Buffer.from(wasm, 'latin1'));
module.setFeatures(
  Features.SIMD128 |
    Features.BulkMemory |
    Features.BulkMemoryOpt |
    Features.Multivalue |
    Features.MutableGlobals |
    Features.NontrappingFPToInt |
    Features.ReferenceTypes |
    Features.CallIndirectOverlong |
    Features.SignExt,
);

for (let index = module.getNumExports() - 1; index >= 0; index--) {
  const { name } = binaryen.getExportInfo(module.getExportByIndex(index));
  if (name !== 'memory' && !glue.includes(`wasm.${name}`)) module.removeExport(name);
}

binaryen.setOptimizeLevel({ speed: 3, tests: 1 }[goal] ?? 2);
binaryen.setShrinkLevel(goal === 'speed' ? 0 : 2);
binaryen.setZeroFilledMemory(true);
binaryen.setDebugInfo(Boolean(process.env.MINTID_WASM_NAMES));
// The lowest addresses are the end of the stack, which is never reached.
binaryen.setLowMemoryUnused(true);
module.optimize();
if (goal !== 'tests') module.optimize();
module.runPasses(['strip-producers', 'strip-target-features']);
if (!module.validate()) throw new Error(`${input} is invalid after shrinking`);
writeFileSync(output, module.emitBinary());
