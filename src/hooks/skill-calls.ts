import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import type { Action } from './action.js';
import { sessionKey } from './session-key.js';
import type { CallContext, Caller } from './context.js';
import type { ToolResolver } from './pipeline.js';

export const INNER_ID_PREFIX = 'inner-';

/** An inner call follows its outer one at once, and an outer one that a later plugin refuses is never closed. */
const OPEN_MS = 60_000;
const OPEN_PER_SESSION = 256;

/** Only a tool that wraps a skill's tools makes a shell call of these. */
const WRAPPED_COMMAND = { skillName: 'any', toolName: 'executeBash', arguments: { command: 'true' } };

export interface SkillArguments {
  skillName: string;
  bundleName?: unknown;
  toolName?: unknown;
}

interface OuterCall<Arguments = SkillArguments> {
  tool: string;
  args: Arguments;
  action: Action;
  callKey: string;
}

/**
 * A tool inside a skill fires only `tool.execute.before`, with no arguments. They were in the outer call, so the
 * inner one may run only while an outer call that was permitted, and that accounts for it, is open.
 */
export class SkillCalls {
  readonly #sessions = new LRUCache<string, (OuterCall & { until: number })[]>({
    maxSize: 32 * 1024 * 1024,
    sizeCalculation: (calls) => JSON.stringify(calls).length,
    ttl: OPEN_MS,
  });

  constructor(private readonly resolveTool: ToolResolver) {}

  /** The call, if it is one that runs a skill's tool. */
  asOuter({ host }: Caller, call: OuterCall<unknown>): OuterCall | undefined {
    const namesSkill =
      typeof (call.args as Partial<SkillArguments> | null | undefined)?.skillName === 'string';
    const wraps = namesSkill && this.resolveTool(host, call.tool, WRAPPED_COMMAND).tool === 'shell';
    return wraps ? (call as OuterCall) : undefined;
  }

  open(caller: Caller, outer: OuterCall): void {
    const earlier = this.#open(caller).slice(1 - OPEN_PER_SESSION);
    this.#sessions.set(sessionKey(caller), [...earlier, { ...outer, until: performance.now() + OPEN_MS }]);
  }

  close(caller: Caller, callKey: string | undefined): void {
    const open = this.#open(caller);
    const others = open.filter((outer) => outer.callKey !== callKey);
    if (others.length < open.length) this.#sessions.set(sessionKey(caller), others);
  }

  /** What to judge an inner call as. */
  inner(caller: Caller, tool: string): Pick<CallContext, 'callKey' | 'args' | 'action'> {
    const candidates = this.#open(caller)
      .map((outer) => ({
        outer,
        action: this.resolveTool(caller.host, outer.tool, { ...outer.args, toolName: tool }),
      }))
      .filter(({ outer, action }) => mayRun(outer, tool, action));

    // An outer call may leave out the tool's name, and then what it does is known only now.
    const unjudged = candidates.filter(({ outer, action }) => !isDeepStrictEqual(action, outer.action));
    if (unjudged.length > 1) return unreadable(tool, 'several skill calls without a toolName are open');
    if (unjudged[0]) {
      const { outer, action } = unjudged[0];
      return { callKey: outer.callKey, args: outer.args, action };
    }
    const newest = candidates.at(-1);
    if (!newest) return unreadable(tool, 'no permitted call of its skill is open');
    return { callKey: newest.outer.callKey, action: { tool: 'other', name: tool } };
  }

  #open(caller: Caller) {
    return (this.#sessions.get(sessionKey(caller)) ?? []).filter(({ until }) => until > performance.now());
  }
}

/** Whether `outer` can be the call that runs `tool`. `action` is what it would then do. */
function mayRun({ args: { toolName }, action: judged }: OuterCall, tool: string, action: Action): boolean {
  if (typeof toolName !== 'string' || !toolName) return true;
  if (!isDeepStrictEqual(action, judged)) return false;
  return action.tool !== 'skill' || toolName.toLowerCase().endsWith(tool.toLowerCase());
}

function unreadable(name: string, problem: string): { action: Action } {
  return { action: { tool: 'unreadable', name, problem } };
}
