import type { Action, ShellType } from './action.js';
import { ArgumentMemory } from './argument-memory.js';
import type { CallMemory } from './call-memory.js';
import type { CallDetails, Caller } from './context.js';
import type { ToolResolver } from './pipeline.js';
import type { Settlement, SettlementOf } from './plugin.js';
import { HookRun, type Runtime } from './run.js';
import type { HookInput, HookOutput, PluginHookName } from './schemas.js';
import { settle } from './settle.js';
import { INNER_ID_PREFIX, SkillCalls, type SkillArguments } from './skill-calls.js';

/** One hook as a host fires it. Narrows on `hook`. */
export type HookEvent = {
  [Hook in PluginHookName]: { hook: Hook; input: HookInput<Hook>; output: HookOutput<Hook> };
}[PluginHookName];

type EventOf<Hook extends PluginHookName> = Extract<HookEvent, { hook: Hook }>;

/** Fires hooks one at a time, for hosts that run the stages themselves, and joins those of one call. */
export class SingleHooks {
  readonly #arguments = new ArgumentMemory();
  readonly #skills: SkillCalls;

  constructor(
    private readonly runtime: Runtime,
    private readonly calls: CallMemory,
    private readonly resolveTool: ToolResolver,
  ) {
    this.#skills = new SkillCalls(resolveTool);
  }

  /** `args` are the call's arguments, for the hooks that do not carry them. */
  fire(caller: Caller, event: HookEvent, args?: unknown): Promise<Settlement> {
    switch (event.hook) {
      case 'tool.validate.before':
      case 'shell.execute.before':
        return this.#prepare(caller, event);
      case 'tool.execute.before':
        return this.#judge(caller, event, args);
      case 'permission.ask':
        return this.#askPermission(caller, event, args);
      case 'tool.execute.after':
      case 'shell.execute.after':
        return this.#report(caller, event, event.input.args ?? args);
      case 'shell.env':
        return this.#run(caller, { environmentUnknown: Object.keys(event.output.env).length === 0 }, event);
      default:
        return this.#run(caller, {}, event);
    }
  }

  async #prepare(
    caller: Caller,
    event: EventOf<'tool.validate.before' | 'shell.execute.before'>,
  ): Promise<Settlement> {
    const { hook, input } = event;
    const shellType = 'shellType' in input ? input.shellType : undefined;
    const action = this.#action(caller, input.tool, event.output.args, shellType);
    const call = this.calls.before(caller, hook, { callId: input.callId, action });
    const settlement = await this.#run(
      caller,
      { callKey: call.callKey, args: event.output.args, action },
      event,
    );

    const { args } = settlement.output as typeof event.output;
    this.calls.judged(call, settlement.effect, this.#action(caller, input.tool, args, shellType));
    if (settlement.effect === 'deny') this.#arguments.forget(caller, input.callId);
    else if (args !== undefined) this.#arguments.remember(caller, input.callId, { hook, args, shellType });
    return settlement;
  }

  async #judge(caller: Caller, event: EventOf<'tool.execute.before'>, given: unknown): Promise<Settlement> {
    const { tool, callId } = event.input;
    // The model chooses ids too, but its calls come through an earlier hook, and a skill's inner calls do not.
    const announced = () => this.#arguments.has(caller, callId) || this.calls.knows(caller, callId);
    if (callId.startsWith(INNER_ID_PREFIX) && given === undefined && !announced())
      return this.#run(caller, this.#skills.inner(caller, tool), event);

    const carried = this.#arguments.take(caller, callId);
    const args = given ?? carried?.args;
    const action = this.#action(caller, tool, args, carried?.shellType);
    const call = this.calls.before(caller, event.hook, { callId, action });
    const details = { callKey: call.callKey, args, action };
    const outer = this.#skills.asOuter(caller, { tool, ...details });

    // The host runs a skill's tools whether or not it was loaded, and this action does not name the skill.
    const refusal =
      outer && action.tool !== 'skill' ? await this.#refusalOfSkill(caller, details, outer.args) : undefined;
    const settlement = await this.#run(
      caller,
      details,
      refusal ? { ...event, output: { deny: refusal } } : event,
    );
    this.calls.judged(call, settlement.effect, action);
    if (outer && settlement.effect !== 'deny') this.#skills.open(caller, outer);
    return settlement;
  }

  async #refusalOfSkill(caller: Caller, details: CallDetails, { bundleName, skillName }: SkillArguments) {
    const input = {
      bundleName: typeof bundleName === 'string' ? bundleName : '',
      skillName,
      frontmatter: {},
    };
    const output = { operation: 'allow' } as const;
    const { effect, message } = await this.#run(caller, details, {
      hook: 'skill.load.before',
      input,
      output,
    });
    return effect === 'deny' ? { message } : undefined;
  }

  async #askPermission(caller: Caller, event: EventOf<'permission.ask'>, args: unknown): Promise<Settlement> {
    const { tool, callId } = event.input;
    const action = args === undefined ? undefined : this.#action(caller, tool, args);
    const call = this.calls.before(caller, event.hook, { callId, action });
    const settlement = await this.#run(
      caller,
      { canPrompt: true, callKey: call.callKey, args, action },
      event,
    );
    this.calls.judged(call, settlement.effect);
    return settlement;
  }

  #report(
    caller: Caller,
    event: EventOf<'tool.execute.after' | 'shell.execute.after'>,
    args: unknown,
  ): Promise<Settlement> {
    const { hook, input } = event;
    const shell = 'returnCode' in input ? input : undefined;
    const action = this.#action(caller, input.tool, args, shell?.shellType);
    const joined = this.calls.after(caller, hook, { callId: input.callId, action });
    this.#skills.close(caller, joined.callKey);
    return this.#run(caller, { args, action, exitCode: shell?.returnCode, ...joined }, event);
  }

  async #run(caller: Caller, details: CallDetails, { hook, input, output }: HookEvent): Promise<Settlement> {
    const run = new HookRun(this.runtime, caller, details);
    const settlement: SettlementOf<PluginHookName> = await settle(run, await run.stage(hook, input, output));
    return settlement as Settlement;
  }

  /** PowerShell must not be read as bash, whatever the tool is called. */
  #action(caller: Caller, tool: string, args: unknown, shellType?: ShellType): Action {
    const action = this.resolveTool(caller.host, tool, args);
    return action.tool === 'shell' && shellType === 'powershell' ? { ...action, shellType } : action;
  }
}
