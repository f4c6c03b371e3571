import { createContext, Script } from 'node:vm';
import { systemCodeOf } from '../errors.js';

const runWork = new Script('work()');
let sandbox: { work?: () => unknown } | undefined;

/** Stops code that does not yield, which no timer can. It starts a watchdog thread, so use it only on others' code. */
export function interruptAfter<Value>(milliseconds: number, work: () => Value): Value {
  sandbox ??= createContext({});
  sandbox.work = work;
  try {
    return runWork.runInContext(sandbox, { timeout: milliseconds, displayErrors: false }) as Value;
  } catch (cause) {
    if (systemCodeOf(cause) !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw cause;
    throw new Error(`it ran for more than ${milliseconds} ms`, { cause });
  } finally {
    sandbox.work = undefined;
  }
}
