import { randomUUID } from 'node:crypto';
import { isObject, refusalFor, withheldFor } from '../client/index.js';
import type { Call, CheckedResult, Explanation, Outcome, Verdict } from '../client/index.js';
import { messageOf } from '../errors.js';
import type { Finding } from '../hooks/finding.js';
import { asData } from './as-data.js';

/** A gateway, here or in another process. `before` and `after` never reject. */
export interface Backend {
  before(call: Call, options: { canPrompt: boolean }): Promise<Verdict>;
  after(call: Call, outcome: Outcome): Promise<CheckedResult>;
  check(call: Call): Promise<Explanation>;
  close(): void | Promise<void>;
}

export interface Question {
  tool: string;
  args: unknown;
  message: string;
  findings: Finding[];
}

export interface Session {
  /** One conversation. Rules can depend on what it has done so far. Defaults to a new id. */
  taskId?: string;
  /** The project's root. Defaults to the repository around `cwd`. */
  workspace?: string;
  /** Where your tools resolve relative paths. Defaults to the process's own directory. */
  cwd?: string;
  /** Puts an ask to a person. Without it, an ask becomes a Hookgate approval or else a refusal. */
  confirm?: (question: Question) => boolean | Promise<boolean>;
}

/** The tool did not run. Give `message` to the model. */
export class CallRefused extends Error {
  override readonly name = 'CallRefused';

  constructor(
    message: string | undefined,
    readonly findings: Finding[] = [],
  ) {
    super(message);
  }
}

/** The tool ran, but its result could not be checked or recorded. Give `message` to the model. */
export class ResultWithheld extends Error {
  override readonly name = 'ResultWithheld';
}

export class Gate {
  readonly #backend: Backend;
  readonly #session: Session;

  constructor(backend: Backend, session: Session) {
    this.#backend = backend;
    this.#session = { ...session, taskId: session.taskId ?? randomUUID() };
  }

  /** A gate for another conversation, on the same gateway. */
  session(session: Session = {}): Gate {
    return new Gate(this.#backend, { ...this.#session, taskId: undefined, ...session });
  }

  /**
   * Wraps a tool function, whose first parameter is the model's arguments. The call is judged and recorded before
   * it runs, and its result or error is recorded and redacted.
   */
  guard<Args, Rest extends unknown[], Result>(
    tool: string,
    run: (args: Args, ...rest: Rest) => Result,
  ): (args: Args, ...rest: Rest) => Promise<Awaited<Result>> {
    return async (given, ...rest): Promise<Awaited<Result>> => {
      const { call, changedArgs } = await this.#permit(tool, given);
      const started = performance.now();
      const report = (status: Outcome['status'], value: unknown) =>
        this.#report(call, value, { status, durationMs: Math.round(performance.now() - started) });

      let result: Awaited<Result>;
      try {
        result = await run((changedArgs ?? given) as Args, ...rest);
      } catch (error) {
        const checked = await report('error', error);
        // A new error, because the old one's stack repeats its message.
        throw checked.changed ? Object.assign(new Error(checked.result), checked.resultObject) : error;
      }
      const checked = await report('success', result);
      return checked.changed ? (restored(result, checked) as Awaited<Result>) : result;
    };
  }

  /** The policy's verdict for a call. Nothing is recorded. */
  async check(tool: string, args: unknown): Promise<Explanation> {
    return this.#backend.check(this.#call(tool, args));
  }

  /** Ends every session of this gate and, in process, flushes the audit. */
  async close(): Promise<void> {
    await this.#backend.close();
  }

  #call(tool: string, args: unknown): Call {
    const { taskId, workspace, cwd = process.cwd() } = this.#session;
    return { tool, args: asData(args), taskId, callId: randomUUID(), workspace, cwd };
  }

  async #permit(tool: string, args: unknown): Promise<{ call: Call; changedArgs: unknown }> {
    let call: Call;
    try {
      call = this.#call(tool, args);
    } catch (failure) {
      throw new CallRefused(refusalFor(failure));
    }
    const { confirm } = this.#session;
    const verdict = await this.#backend.before(call, { canPrompt: confirm !== undefined });
    const { effect, message = '', findings, args: changedArgs } = verdict;
    if (changedArgs !== undefined) call = { ...call, args: asData(changedArgs) };
    if (effect === 'deny') throw new CallRefused(message, findings);
    if (effect === 'ask' && (await confirm?.({ tool, args: call.args, message, findings })) !== true)
      throw new CallRefused(`${message}\nThe user declined.`, findings);
    return { call, changedArgs };
  }

  async #report(call: Call, value: unknown, known: Outcome): Promise<CheckedResult> {
    let outcome: Outcome;
    try {
      outcome = known.status === 'error' ? failureOutcome(value) : resultOutcome(value);
    } catch (failure) {
      const { result } = withheldFor(failure);
      await this.#backend.after(call, { ...known, result });
      throw new ResultWithheld(result);
    }
    const checked = await this.#backend.after(call, { ...known, ...outcome });
    if (checked.withheld) throw new ResultWithheld(checked.result);
    return checked;
  }
}

function resultOutcome(result: unknown): Outcome {
  const value = asData(result);
  if (typeof value === 'string') return { result: value };
  const exitCode =
    isObject(value) && Number.isSafeInteger(value.exitCode) ? (value.exitCode as number) : undefined;
  return { resultObject: { value }, exitCode };
}

/** An error's own fields count too: that of a child process holds its output. */
function failureOutcome(error: unknown): Outcome {
  if (!isObject(error)) return { result: messageOf(error) };
  const fields = Object.entries({ ...error, cause: error.cause }).filter(([name]) => name !== 'message');
  const readable = fields.flatMap(([name, value]) => {
    try {
      return [[name, asData(value)] as const];
    } catch {
      // An HTTP library's error points to its sockets, and the message must still get through.
      return [];
    }
  });
  return {
    result: typeof error.message === 'string' ? error.message : '',
    resultObject: Object.fromEntries(readable),
  };
}

/** A changed result, in the form of the original as far as JSON allows. */
function restored(original: unknown, { result, resultObject }: CheckedResult): unknown {
  if (original instanceof Uint8Array) return Buffer.from(result);
  return typeof original !== 'string' && resultObject ? resultObject.value : result;
}
