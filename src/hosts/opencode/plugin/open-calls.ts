import { isObject, type Call } from '../../../client/index.js';
import { Recent } from '../../../client/recent.js';

interface OpenCall {
  call: Call;
  startedAt: number;
}

/** The calls that were let through and have not ended. Several may share an id, as those inside `execute` do. */
export class OpenCalls {
  readonly #calls = new Recent<OpenCall>();
  #opened = 0;

  open(call: Call): void {
    this.#calls.set(String(this.#opened++), { call, startedAt: performance.now() });
  }

  where(fits: (call: Call) => boolean): Call[] {
    return [...this.#calls.values()].map(({ call }) => call).filter(fits);
  }

  withId(taskId: string | undefined, callId: string | undefined): Call[] {
    return this.where((call) => call.taskId === taskId && call.callId === callId);
  }

  /** Gives the call and how long it took, if it was open. */
  close({ taskId, callId, tool, args }: Call): { call: Call; durationMs: number } | undefined {
    const alike = [...this.#calls].filter(
      ([, { call }]) => call.taskId === taskId && call.callId === callId && call.tool === tool,
    );
    const found = alike.find(([, { call }]) => call.args === args) ?? alike[0];
    if (!found) return undefined;
    const [key, { call, startedAt }] = found;
    this.#calls.delete(key);
    return { call, durationMs: Math.round(performance.now() - startedAt) };
  }
}

export function commandOf(call: Call | undefined): string | undefined {
  return isObject(call?.args) && typeof call.args.command === 'string' ? call.args.command : undefined;
}
