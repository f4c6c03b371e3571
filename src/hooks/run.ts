import type * as z from 'zod';
import { messageOf } from '../errors.js';
import { describeIssues } from '../support/validate.js';
import {
  newContext,
  type CallDetails,
  type Caller,
  type Contributions,
  type HookContext,
} from './context.js';
import { copyData, freezeData } from './data.js';
import { withinDeadline } from './deadline.js';
import { findingSchema, findingsWith } from './finding.js';
import { GATES, type Refusal } from './gates.js';
import type { HookCallback, PluginFailure } from './plugin.js';
import type { Listener, PluginRegistry } from './registry.js';
import { HOOK_SCHEMAS, type HookInput, type HookOutput, type PluginHookName } from './schemas.js';

export interface Runtime {
  registry: PluginRegistry;
  callbackDeadlineMs: number;
  /** A plugin's error may quote what it was given, and goes on to logs and replies. */
  redact(text: string): string;
  onFailure(failure: PluginFailure): void;
}

/** A hook after its callbacks have run. */
export interface Stage<Hook extends PluginHookName> {
  hook: Hook;
  input: HookInput<Hook>;
  initialOutput: HookOutput<Hook>;
  output: HookOutput<Hook>;
}

export function closedFailure(failures: readonly PluginFailure[]): PluginFailure | undefined {
  return failures.find((failure) => failure.failureMode === 'closed');
}

/** One hook, or the stages of one call: runs the callbacks and gathers what they contribute. */
export class HookRun {
  readonly startedAt = performance.now();
  readonly failures: PluginFailure[] = [];
  /** The first refusal written to an output. Nothing undoes it. */
  refusal: Refusal | undefined;
  /** Callbacks get copies, so it is changed in place. */
  readonly context: HookContext;

  constructor(
    readonly runtime: Runtime,
    caller: Caller,
    call: CallDetails,
  ) {
    this.context = newContext(caller, call);
  }

  /** Whether the outcome is already a refusal, so that later stages need not run. */
  get stopped(): boolean {
    return Boolean(
      this.refusal ?? closedFailure(this.failures) ?? findingsWith('deny', this.context.findings)[0],
    );
  }

  amend(changes: CallDetails): void {
    Object.assign(this.context, changes);
  }

  async stage<Hook extends PluginHookName>(
    hook: Hook,
    input: HookInput<Hook>,
    initialOutput: HookOutput<Hook>,
  ): Promise<Stage<Hook>> {
    const stage = { hook, input, initialOutput, output: initialOutput };
    this.refusal ??= GATES[hook]?.refusalIn(initialOutput);
    for (const listener of this.runtime.registry.listeners(hook)) {
      if (closedFailure(this.failures)) break;
      try {
        stage.output = await this.#call(listener as Listener<HookCallback<Hook>>, stage);
      } catch (error) {
        this.fail(listener, hook, error);
      }
    }
    return stage;
  }

  fail({ pluginId, failureMode }: Listener<unknown>, hook: PluginHookName, error: unknown): void {
    const failure = { pluginId, hook, failureMode, message: this.runtime.redact(messageOf(error)) };
    this.failures.push(failure);
    this.runtime.onFailure(failure);
  }

  /** Runs one callback on drafts, and keeps them only if it succeeds in time and they are valid. */
  async #call<Hook extends PluginHookName>(
    { pluginId, callback }: Listener<HookCallback<Hook>>,
    { hook, input, output }: Stage<Hook>,
  ): Promise<HookOutput<Hook>> {
    const { findings, facts, notes, args, action, judged } = this.context;
    [input, args, action, judged].forEach(freezeData);
    const draftOutput = copyData(output);
    const draft = { ...this.context };
    draft.findings = [...findings];
    draft.facts = copyData(facts);
    draft.notes = copyData(notes);

    const pending = withinDeadline(callback(input, draftOutput, draft), this.runtime.callbackDeadlineMs);
    if (pending instanceof Promise) await pending;

    // Copying again cuts off a callback that writes to its draft after it has returned.
    const kept = copyData(checked(HOOK_SCHEMAS[hook].output, draftOutput, 'output')) as HookOutput<Hook>;
    this.#keep(draft);

    const gate = GATES[hook];
    if (!gate) return kept;
    if (this.refusal) return gate.refuse(kept, this.refusal);
    this.refusal = gate.refusalIn(kept);
    if (this.refusal) {
      const reason = this.refusal.message ?? `Plugin "${pluginId}" refused this call.`;
      this.context.findings.push(freezeData({ rule: `plugin:${pluginId}`, effect: 'deny', reason }));
    }
    return kept;
  }

  /** Findings can be added and never taken away. */
  #keep(draft: Contributions): void {
    const { context } = this;
    const earlier = new Set(context.findings);
    const added = draft.findings
      .filter((finding) => !earlier.has(finding))
      .map((finding) => freezeData(checked(findingSchema, finding, 'finding')));
    // Both are copied before either is kept, since a copy can fail.
    [context.facts, context.notes] = [copyData(draft.facts), copyData(draft.notes)];
    context.findings = context.findings.concat(added);
    context.policy = draft.policy;
  }
}

function checked<Schema extends z.ZodType>(schema: Schema, value: unknown, name: string): z.output<Schema> {
  const parsed = schema.safeParse(value);
  if (!parsed.success) throw new Error(`invalid ${describeIssues(parsed.error, [name])}`);
  return parsed.data;
}
