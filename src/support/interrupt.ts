import { createContext, Script } from 'node:vm';
import { systemCodeOf } from '../errors.js';

const runWork = new Script('work()');
let sandbox: { work?: () => unknown } | undefined;

export class Interrupted extends Error {}

/** Stops code or Wasm that does not yield, which no timer can. Each use starts a watchdog thread, so it is not cheap. */
export function interruptAfter<Value>(milliseconds: number, work: () => Value): Value {
  sandbox ??= createContext({});
  sandbox.work = work;
  try {
    return runWork.runInContext(sandbox, { timeout: milliseconds, displayErrors: false }) as Value;
  } catch (cause) {
    if (systemCodeOf(cause) !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw cause;
    throw new Interrupted(`it ran for more than ${milliseconds} ms`, { cause });
  } finally {
    sandbox.work = undefined;
  }
}
