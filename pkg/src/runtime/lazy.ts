import { MintError } from '../error.ts';

/** Returns a function that gives a wasm module's exports, starting the module on its first call. */
export function lazy<Exports>(
  load: () => WebAssembly.Module,
  bind: (module: WebAssembly.Module) => Exports,
): () => Exports {
  let exports: Exports | undefined;
  return () => {
    try {
      exports ??= bind(load());
    } catch (cause) {
      const needs =
        "mintid needs WebAssembly with SIMD, and 'wasm-unsafe-eval' in a Content-Security-Policy's script-src";
      throw new MintError('unsupported_runtime', `${needs} (${cause})`);
    }
    return exports;
  };
}
