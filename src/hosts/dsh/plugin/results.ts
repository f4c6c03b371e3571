import { isDeepStrictEqual } from 'node:util';
import type { JsonValue } from '@deepseek-ai/dsh-session';
import type { PostToolDecision, ToolExecution, ToolExecutionResult } from '@deepseek-ai/dsh-tools';
import {
  isObject,
  withheldFor,
  type Call,
  type CheckedResult,
  type Client,
  type Outcome,
} from '../../../client/index.js';
import { callOf } from './permit.js';
import { textBlocks, textOf } from './session.js';

/** A result as the gateway's plugins see it, and the way from what they leave back to the tool's value. */
interface Parts {
  outcome: Outcome;
  valueFrom(checked: CheckedResult): unknown;
}

function takeApart(result: Readonly<ToolExecutionResult>): Parts {
  const text = textOf(result.content);
  if (result.isError) {
    // The model reads the content, and a Code Mode program the message.
    const resultObject = { message: result.error.message };
    return { outcome: { status: 'error', result: text, resultObject }, valueFrom: () => undefined };
  }
  const { value } = result;
  if (!isObject(value) || !isObject(value.stdout) || typeof value.stdout.text !== 'string') {
    return {
      outcome: { status: 'success', result: text, resultObject: { value } },
      valueFrom: ({ resultObject }) => resultObject?.value,
    };
  }
  const { text: printed, ...stdout } = value.stdout;
  const exitCode = Number.isSafeInteger(value.exitCode) ? (value.exitCode as number) : undefined;
  return {
    outcome: { status: 'success', result: printed, resultObject: { ...value, stdout }, exitCode },
    valueFrom: ({ result, resultObject: rest }) =>
      rest && { ...rest, stdout: { ...(rest.stdout as object), text: result } },
  };
}

/** Records what became of each call, and puts the gateway's changes into the form that dsh takes. */
export class Results {
  readonly #unanswered = new Set<Promise<unknown>>();
  readonly #changedText = new WeakMap<object, string>();

  constructor(private readonly client: Client) {}

  /** Gives the result that the model, or its program, may read. */
  async check(
    exec: ToolExecution,
    result: ToolExecutionResult,
    durationMs: number,
  ): Promise<ToolExecutionResult> {
    const parts = takeApart(result);
    const report = this.#report(callOf(exec), { ...parts.outcome, durationMs });
    const checked = await unlessAborted(report, exec.signal);
    // A cancelled call keeps dsh's own account of that, which holds nothing that the tool made.
    if (!checked && result.error?.info?.code === 'ABORTED') return result;
    return this.#putTogether(exec, result, parts, checked ?? withheldFor('the call was cancelled.'));
  }

  /** For a call that ended without running its tool, where there is nothing left to change. */
  record(call: Call, result: Readonly<ToolExecutionResult>): void {
    void this.#report(call, { ...takeApart(result).outcome, resultIsFinal: true });
  }

  /** dsh renders a value by itself, and takes other text only after the call. */
  withChangedText(exec: ToolExecution, decision: PostToolDecision): PostToolDecision {
    const text = this.#changedText.get(exec);
    if (text === undefined || decision.kind === 'block') return decision;
    return { kind: 'accept', content: textBlocks(text), additionalContexts: decision.additionalContexts };
  }

  async flush(): Promise<void> {
    await Promise.all(this.#unanswered);
  }

  #putTogether(
    exec: ToolExecution,
    result: ToolExecutionResult,
    parts: Parts,
    checked: CheckedResult,
  ): ToolExecutionResult {
    if (!checked.changed) return result;
    const value = checked.status === 'success' ? parts.valueFrom(checked) : undefined;
    if (!result.isError && value !== undefined) {
      if (!isDeepStrictEqual(value, result.value)) return { ...result, value: value as JsonValue };
      // Only the text changed. A program would get the value, with whatever was taken out of the text.
      if (exec.parent === undefined) {
        this.#changedText.set(exec, checked.result);
        return result;
      }
    }
    const message = checked.result.replace(/^Error: /, '');
    return { isError: true, error: { ...result.error, message }, content: textBlocks(checked.result) };
  }

  /** Takes no signal, because a cancelled call is recorded too. */
  #report(call: Call, outcome: Outcome): Promise<CheckedResult> {
    const report = this.client.after(call, outcome).finally(() => this.#unanswered.delete(report));
    this.#unanswered.add(report);
    return report;
  }
}

function unlessAborted<Value>(work: Promise<Value>, signal: AbortSignal): Promise<Value | undefined> {
  return new Promise((resolve, reject) => {
    const stop = () => resolve(undefined);
    if (signal.aborted) stop();
    signal.addEventListener('abort', stop);
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', stop));
  });
}
