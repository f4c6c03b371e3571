import * as OpaWasm from '@open-policy-agent/opa-wasm';
import { HookgateError, messageOf } from '../errors.js';
import { BUILTINS } from './builtins/index.js';
import { BadArgument, parseValue, printValue, type Builtin } from './builtins/values.js';

// The package's ES module entry has `LoadedPolicy` only on its default export.
const opa = (OpaWasm as unknown as { default: typeof OpaWasm }).default;

export const ENTRY_POINT = 'hookgate/decision';

const utf8 = new TextEncoder();

const PAGES_PER_MIB = 16;
const MAX_MEMORY_MIB = 256;

interface OpaExports {
  opa_wasm_abi_minor_version: { value: number };
  builtins(): number;
  opa_malloc(bytes: number): number;
  opa_json_dump(value: number): number;
  opa_value_dump(value: number): number;
  opa_value_parse(address: number, bytes: number): number;
}

/** Evaluates the entry point on an input that is already JSON. */
export type Evaluate = (inputJson: string, now: string) => unknown;

/**
 * Starts a compiled policy. opa-wasm runs it, but we supply the imports: its own hand arguments to built-ins as
 * JSON, which turns sets into arrays and rounds large numbers, and its `sprintf` cannot be replaced.
 */
function start(module: WebAssembly.Module, data: object): Evaluate {
  const memory = new WebAssembly.Memory({ initial: PAGES_PER_MIB, maximum: MAX_MEMORY_MIB * PAGES_PER_MIB });
  const builtins = new Map<number, Builtin>();
  const clock = { now: '' };

  function textAt(address: number): string {
    const bytes = Buffer.from(memory.buffer);
    return bytes.toString('utf8', address, bytes.indexOf(0, address));
  }

  function callBuiltin(id: number, _context: number, ...addresses: number[]): number {
    const args = addresses.map((address) => parseValue(textAt(exports.opa_value_dump(address))));
    let result;
    try {
      result = Buffer.from(printValue((builtins.get(id) as Builtin).apply(clock, args)));
    } catch (error) {
      if (error instanceof BadArgument) return 0;
      throw error;
    }
    const address = exports.opa_malloc(result.length);
    result.copy(new Uint8Array(memory.buffer), address);
    return exports.opa_value_parse(address, result.length);
  }

  const instance = new WebAssembly.Instance(module, {
    env: {
      memory,
      opa_abort(address: number) {
        const cause = textAt(address);
        throw new Error(cause === 'opa_malloc: failed' ? `it needs more than ${MAX_MEMORY_MIB} MiB` : cause);
      },
      opa_println() {},
      ...Object.fromEntries([0, 1, 2, 3, 4].map((arity) => [`opa_builtin${arity}`, callBuiltin])),
    },
  });
  const exports = instance.exports as unknown as OpaExports;

  const needed = JSON.parse(textAt(exports.opa_json_dump(exports.builtins()))) as Record<string, number>;
  const missing = Object.keys(needed).filter((name) => !Object.hasOwn(BUILTINS, name));
  if (missing.length > 0)
    throw new HookgateError(
      'invalid_config',
      `The policy uses built-ins that Hookgate does not supply: ${missing.join(', ')}. docs/policy.md lists those that it does.`,
    );
  for (const [name, id] of Object.entries(needed)) builtins.set(id, BUILTINS[name] as Builtin);

  const policy = new opa.LoadedPolicy({ instance, module }, memory, exports.opa_wasm_abi_minor_version.value);
  if (!Object.hasOwn(policy.entrypoints as object, ENTRY_POINT))
    throw new HookgateError(
      'invalid_config',
      `The bundle has no entry point ${ENTRY_POINT}. Make it with: hookgate policy build`,
    );
  policy.setData(data);

  return (inputJson, now) => {
    clock.now = now;
    const input = utf8.encode(inputJson).buffer;
    return (policy.evaluate(input, ENTRY_POINT) as { result: unknown }[])[0]?.result;
  };
}

/** Any valid Wasm can stand in a bundle, and fails to start in the engine's words. */
export function instantiate(module: WebAssembly.Module, data: object): Evaluate {
  try {
    return start(module, data);
  } catch (cause) {
    if (cause instanceof HookgateError) throw cause;
    throw new HookgateError(
      'invalid_config',
      `The bundle's policy.wasm does not start (${messageOf(cause)}). Make it again with: hookgate policy build`,
      { cause },
    );
  }
}
