import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import type { Action } from './action.js';
import type { CallMemory } from './call-memory.js';
import type { CallContext, Caller } from './context.js';
import { uncheckedNotice, withheldNotice } from './messages.js';
import type { SettlementOf } from './plugin.js';
import { closedFailure, HookRun, type Runtime, type Stage } from './run.js';
import type { HookInput, PermissionRequest, PluginHookName, ToolResult } from './schemas.js';
import { settle } from './settle.js';

export type ToolResolver = (host: string | undefined, name: string, args: unknown) => Action;

/** A tool call as its host names it. The pipeline freezes `args`. */
export interface ToolCall {
  tool: string;
  args?: unknown;
  callId?: string;
  /** Why the host's event could not be read whole. Such a call is refused, and such a result withheld. */
  unreadable?: string;
}

/** What the pipeline needs to know of skills beyond a tool's name and arguments. */
export interface Skills {
  frontmatter(caller: Caller, name: string): Record<string, unknown> | undefined;
  /** The skills that a call would write into a skills folder, from what the policy saw of it. */
  installs(policyInput: object): HookInput<'skill.install.after'>[];
}

export type CallOutcome = ToolResult & Pick<CallContext, 'exitCode' | 'durationMs' | 'resultIsFinal'>;

export interface CallVerdict extends Pick<
  SettlementOf<PluginHookName>,
  'effect' | 'message' | 'approval' | 'context'
> {
  /** Present when a plugin changed the arguments. These were judged, so these must run. */
  changedArgs?: unknown;
}

export interface CallResult extends ToolResult {
  changed: boolean;
  /** It could not be read, or a `closed` plugin failed, and `result` is a notice that says so. */
  withheld: boolean;
}

/** Runs the stages of a tool call in order, for hosts that send one event before it and one after. */
export class Pipeline {
  /** By `callKey`, until the call's outcome arrives. */
  readonly #installing = new LRUCache<string, HookInput<'skill.install.after'>[]>({ max: 1000 });

  constructor(
    private readonly runtime: Runtime,
    private readonly calls: CallMemory,
    private readonly resolveTool: ToolResolver,
    private readonly skills?: Skills,
  ) {}

  async before(caller: Caller, call: ToolCall, { canPrompt = false } = {}): Promise<CallVerdict> {
    const tracked = this.calls.open(caller, 'tool.execute.before', { callId: call.callId });
    const run = new HookRun(this.runtime, caller, {
      canPrompt,
      callKey: tracked.callKey,
      args: call.args,
      action: this.#action(caller, call),
    });
    const input = callInput(caller, call);
    const adopt = ({ args }: { args?: unknown }) => {
      if (!isDeepStrictEqual(args, run.context.args))
        run.amend({ args, action: this.#action(caller, { ...call, args }) });
    };
    const finish = async <Hook extends PluginHookName>(stage: Stage<Hook>) => {
      const settlement = await settle(run, stage);
      this.calls.judged(tracked, settlement.effect, run.context.action);
      return run.context.args === call.args ? settlement : { ...settlement, changedArgs: run.context.args };
    };

    if (call.unreadable) {
      const reason = `This call cannot be checked (${call.unreadable})`;
      run.context.findings.push({
        rule: 'unreadable_call',
        effect: 'deny',
        reason,
        advice: 'Do it in smaller steps.',
      });
      return finish(await run.stage('tool.execute.before', input, {}));
    }

    const validated = await run.stage('tool.validate.before', input, { args: call.args });
    adopt(validated.output);
    if (run.stopped) return finish(validated);

    const { action, args } = run.context;
    if (action?.tool === 'shell') {
      const prepared = await run.stage(
        'shell.execute.before',
        { shellType: action.shellType ?? 'bash', ...input },
        { args },
      );
      adopt(prepared.output);
      if (run.stopped) return finish(prepared);
    }

    const judged = await run.stage('tool.execute.before', input, {});
    if (run.stopped) return finish(judged);

    const installs = (run.context.policy && this.skills?.installs(run.context.policy.input)) ?? [];
    if (installs.length > 0) this.#installing.set(tracked.callKey, installs);
    for (const { skillName: _skillName, ...install } of installs) {
      const installing = await run.stage('skill.install.before', install, { operation: 'allow' });
      if (run.stopped) return finish(installing);
    }

    if (action?.tool !== 'skill') return finish(judged);
    const loading = await run.stage('skill.load.before', skillInput(action), { operation: 'allow' });
    return finish(run.stopped ? loading : judged);
  }

  /** The host is about to prompt its user. Only here can the answer be `allow`. */
  async permission(caller: Caller, call: ToolCall): Promise<CallVerdict> {
    const action = this.#action(caller, call);
    const tracked = this.calls.before(caller, 'permission.ask', { callId: call.callId, action });
    const run = new HookRun(this.runtime, caller, {
      canPrompt: true,
      callKey: tracked.callKey,
      args: call.args,
      action,
    });
    const input = {
      ...callInput(caller, call),
      callId: call.callId ?? tracked.callId,
      requests: requestsOf(action),
    };
    const settlement = await settle(run, await run.stage('permission.ask', input, { decision: 'ask' }));
    this.calls.judged(tracked, settlement.effect);
    return settlement;
  }

  /** Gives the result that the model may read. */
  async after(caller: Caller, call: ToolCall, outcome: CallOutcome): Promise<CallResult> {
    const { exitCode, durationMs, resultIsFinal, ...given } = outcome;
    const result = call.unreadable
      ? {
          status: given.status,
          result: uncheckedNotice(call.unreadable),
        }
      : given;
    const action = this.#action(caller, call);
    const joined = this.calls.after(
      caller,
      'tool.execute.after',
      { callId: call.callId, action },
      { last: true },
    );
    const run = new HookRun(this.runtime, caller, {
      callKey: joined.callKey,
      judged: joined.judged,
      args: call.args,
      action,
      exitCode,
      durationMs,
      resultIsFinal,
    });
    const input = { args: call.args, ...callInput(caller, call) };

    if (call.unreadable) run.context.notes.unchecked = call.unreadable;

    if (result.status === 'success')
      for (const install of this.#installing.get(joined.callKey ?? '') ?? [])
        await run.stage('skill.install.after', install, {});
    if (action.tool === 'skill' && result.status === 'success')
      await run.stage('skill.load.after', skillInput(action), {});
    const finished = await run.stage('tool.execute.after', input, result);
    const shell =
      action.tool === 'shell' &&
      (await run.stage(
        'shell.execute.after',
        { shellType: action.shellType ?? 'bash', returnCode: exitCode ?? null, ...input },
        finished.output,
      ));
    const { output, failures, message } = await (shell
      ? settle(run, { ...shell, initialOutput: result })
      : settle(run, finished));

    if (closedFailure(failures))
      return { status: 'error', result: withheldNotice(message), changed: true, withheld: true };
    if (call.unreadable) return { status: 'error', result: result.result, changed: true, withheld: true };
    return { changed: !sameResult(output, result), withheld: false, ...output };
  }

  #action(caller: Caller, { tool, args }: ToolCall): Action {
    const action = this.#withFrontmatter(caller, this.resolveTool(caller.host, tool, args));
    return action.unmapped ? { ...action, unmapped: this.#withFrontmatter(caller, action.unmapped) } : action;
  }

  #withFrontmatter(caller: Caller, action: Action): Action {
    if (action.tool !== 'skill' || action.frontmatter) return action;
    const frontmatter = this.skills?.frontmatter(caller, action.name);
    return frontmatter ? { ...action, frontmatter } : action;
  }
}

function callInput({ taskId = '', workspace }: Caller, { tool, callId = '' }: ToolCall) {
  return { tool, taskId, callId, workspace };
}

function sameResult(a: ToolResult, b: ToolResult): boolean {
  return a.status === b.status && a.result === b.result && isDeepStrictEqual(a.resultObject, b.resultObject);
}

function skillInput({ name, frontmatter = {} }: Extract<Action, { tool: 'skill' }>) {
  return { bundleName: '', skillName: name, frontmatter };
}

function requestsOf(action: Action): PermissionRequest[] {
  switch (action.tool) {
    case 'read':
    case 'search':
    case 'list':
      return action.paths.map((resourcePath) => ({ resourceType: 'file', action: 'read', resourcePath }));
    case 'write':
    case 'delete':
      return action.paths.map((resourcePath) => ({ resourceType: 'file', action: 'write', resourcePath }));
    case 'fetch':
      return action.urls.map((resourcePath) => ({ resourceType: 'network', action: 'access', resourcePath }));
    case 'skill':
      return [{ resourceType: 'skill', action: 'read', resourcePath: action.name }];
    case 'shell':
      return [{ resourceType: '*', action: 'execute', resourcePath: action.command }];
    default:
      return [{ resourceType: '*', action: '*', resourcePath: 'name' in action ? action.name : action.tool }];
  }
}
