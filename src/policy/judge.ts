import { randomUUID } from 'node:crypto';
import { describeAction, type ActionFacts, type Place } from '../facts/index.js';
import { skillInstalls } from '../facts/skill-installs.js';
import type { Action } from '../hooks/action.js';
import type { Caller } from '../hooks/context.js';
import { createRedactor, type Redactor } from '../secrets/index.js';
import { letOthersCatchUp } from '../turn.js';
import type { PolicyInput } from './input.js';
import { loadPolicy } from './load.js';
import { PolicyMemory } from './memory.js';
import type { Policy, Verdict } from './policy.js';

const CLOCK_SLACK_MS = 60_000;

export interface JudgeOptions {
  /** Read once for each call, so that a reload never changes the policy in the middle of one. */
  policy?: { readonly current: Policy };
  redactor?: Pick<Redactor, 'value'>;
  /** Hookgate's state directory, configuration, policy directory and package. */
  guardPaths?: string[];
  guardAddress?: Place['guardAddress'];
  memory?: PolicyMemory;
}

/** What the policy is told beyond the caller and what the actions would do. */
export type Occasion = Partial<
  Pick<
    PolicyInput,
    | 'hook'
    | 'now'
    | 'tool'
    | 'skill'
    | 'install'
    | 'requests'
    | 'env'
    | 'definition'
    | 'chat'
    | 'session'
    | 'extra'
  >
>;

function subjectOf(action: Action): Pick<PolicyInput, 'tool' | 'mcp' | 'skill'> {
  switch (action.tool) {
    case 'mcp':
      return { tool: 'mcp', mcp: { server: action.server, tool: action.name, args: action.args } };
    case 'skill': {
      const cut = action.name.search(/[/:][^/:]*$/);
      const bundle = cut > 0 ? action.name.slice(0, cut) : undefined;
      return {
        tool: 'skill',
        skill: { name: action.name.slice(cut + 1), bundle, frontmatter: action.frontmatter ?? {} },
      };
    }
    default:
      return { tool: 'name' in action ? action.name : action.tool };
  }
}

/** Rules read one `install`, so a call that writes several skills gets the verdict of the worst. */
async function decideWithInstalls(policy: Policy, input: PolicyInput): Promise<Verdict> {
  const rank = ({ effect }: Verdict) => ['deny', 'ask', 'pass', 'allow'].indexOf(effect);
  let worst: Verdict | undefined;
  for (const { skillName: name, ...install } of skillInstalls(input)) {
    const verdict = await policy.decide({ ...input, install, skill: { name, frontmatter: {} } });
    if (!worst || rank(verdict) < rank(worst)) worst = verdict;
  }
  return worst ?? policy.decide(input);
}

/** Turns a call into facts, takes the secrets out of them, and puts them to the policy. It remembers nothing itself. */
export class Judge {
  readonly memory: PolicyMemory;

  constructor(private readonly options: Required<JudgeOptions>) {
    this.memory = options.memory;
  }

  get policy(): Policy {
    return this.options.policy.current;
  }

  /** Judges one tool call. */
  action(action: Action, caller: Caller, occasion: Occasion = {}): Promise<Verdict> {
    return this.event([action], caller, Object.assign(subjectOf(action), occasion));
  }

  /** Judges an occasion that stands for any number of actions. */
  async event(actions: Action[], caller: Caller, occasion: Occasion): Promise<Verdict> {
    const { policy } = this;
    const { host, user, userProven, home, cwd, workspace, taskId } = caller;
    const known = {
      hook: 'tool.execute.before' as const,
      now: new Date().toISOString(),
      host,
      user,
      userProven,
      home,
      cwd,
      workspace,
      session: { id: taskId, ...this.memory.session(caller) },
    };
    const input: PolicyInput = Object.assign(known, occasion, this.describe(actions, caller));
    const steady = performance.timeOrigin + performance.now();
    if (!occasion.now && steady > Date.now() + CLOCK_SLACK_MS)
      input.steadyNow = new Date(steady).toISOString();
    await letOthersCatchUp();
    return decideWithInstalls(policy, this.options.redactor.value(input, actions));
  }

  /** For text that is about to be taken apart, after which a secret in it might not be recognised. */
  redact(text: string): string {
    return this.options.redactor.value(text);
  }

  describe(actions: Action[], { cwd, home, workspace, userProven: mayBeApart }: Caller): ActionFacts {
    const { scratch: scratchPaths, protected: protectedPaths } = this.policy.settings.paths;
    const { guardPaths, guardAddress } = this.options;
    const place = {
      cwd,
      home,
      workspace,
      mayBeApart,
      guardPaths,
      guardAddress,
      scratchPaths,
      protectedPaths,
    };
    const each = actions.map((action) => describeAction(action, place));
    if (each.length === 1) return each[0] as ActionFacts;
    return {
      commands: each.flatMap((facts) => facts.commands),
      files: each.flatMap((facts) => facts.files),
      network: each.flatMap((facts) => facts.network),
      unknown: each.flatMap((facts) => facts.unknown),
    };
  }
}

/** With no options: the default pack, and no memory of earlier calls. */
export async function createJudge(options: JudgeOptions = {}): Promise<Judge> {
  return new Judge({
    policy: options.policy ?? { current: await loadPolicy() },
    redactor: options.redactor ?? createRedactor(randomUUID()),
    guardPaths: options.guardPaths ?? [],
    guardAddress: options.guardAddress ?? (() => undefined),
    memory: options.memory ?? new PolicyMemory(),
  });
}
