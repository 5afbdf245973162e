// Usage: shrink-wasm.ts INPUT GLUE OUTPUT speed|size
import { readFileSync, writeFileSync } from 'node:fs';
import binaryen from 'binaryen';

const [input = '', gluePath = '', output = '', goal] = process.argv.slice(2);
const glue = readFileSync(gluePath, 'utf8');
const { Features } = binaryen;
const module = binaryen.readBinary(readFileSync(input));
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

// A panic traps in wasm and its message goes nowhere, so trapping at once lets the code that formats it go.
for (let index = 0; index < module.getNumFunctions(); index++) {
  const func = module.getFunctionByIndex(index);
  if (/::panicking::|::handle_alloc_error/.test(binaryen.getFunctionInfo(func).name)) {
    // @ts-expect-error: binaryen's declarations lack its `Function` wrapper.
    binaryen.Function.setBody(func, module.unreachable());
  }
}

for (let index = module.getNumExports() - 1; index >= 0; index--) {
  const { name } = binaryen.getExportInfo(module.getExportByIndex(index));
  if (name !== 'memory' && !glue.includes(`wasm.${name}`)) module.removeExport(name);
}

binaryen.setOptimizeLevel(goal === 'speed' ? 3 : 2);
binaryen.setShrinkLevel(goal === 'speed' ? 0 : 2);
binaryen.setZeroFilledMemory(true);
binaryen.setDebugInfo(Boolean(process.env.MINTID_WASM_NAMES));
module.optimize();
module.optimize();
module.runPasses(['strip-producers', 'strip-target-features']);
if (!module.validate()) throw new Error(`${input} is invalid after shrinking`);
writeFileSync(output, module.emitBinary());
