import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { HookgateError } from '../errors.js';
import { describeAction, type ActionFacts, type Place } from '../facts/index.js';
import { skillInstalls } from '../facts/skill-installs.js';
import type { Action } from '../hooks/action.js';
import type { Caller } from '../hooks/context.js';
import { createRedactor, type Redactor } from '../secrets/index.js';
import type { Opening } from './break-glass.js';
import { asFleetVerdict, combine } from './combine.js';
import { letOthersCatchUp } from '../support/turn.js';
import type { PolicyInput } from './input.js';
import { loadPolicy } from './load.js';
import { PolicyMemory } from './memory.js';
import type { Policy, Verdict } from './policy.js';
import { waive } from './waive.js';

export interface FleetSide {
  readonly current?: Policy;
  /** Why the fleet's policy should be in force and is not. */
  readonly obstacle?: string;
}

const CLOCK_SLACK_MS = 60_000;

export interface JudgeOptions {
  /** Read once for each call, so that a reload never changes the policy in the middle of one. */
  policy?: { readonly current: Policy };
  fleet?: FleetSide;
  breakGlass?: { readonly opening?: Opening };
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

/** One way to read a call. */
interface Reading {
  actions: Action[];
  occasion: Occasion;
}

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

const RANKS = { deny: 0, ask: 2, pass: 3, allow: 4 };
const isReserved = ({ findings }: Verdict) => findings.some(({ approver, waiver }) => approver && !waiver);
const rank = (verdict: Verdict) =>
  verdict.effect === 'ask' && isReserved(verdict) ? 1 : RANKS[verdict.effect];

/** Rules read one `install`, so a call that writes several skills gets the verdict of the worst. */
async function decideWithInstalls(policy: Pick<Policy, 'decide'>, input: PolicyInput): Promise<Verdict> {
  let worst: Verdict | undefined;
  for (const { skillName: name, ...install } of skillInstalls(input)) {
    const verdict = await policy.decide({ ...input, install, skill: { name, frontmatter: {} } });
    if (!worst || rank(verdict) < rank(worst)) worst = verdict;
  }
  return worst ?? policy.decide(input);
}

function decide(
  policy: Pick<Policy, 'decide' | 'revision'>,
  input: PolicyInput,
  opening?: Opening,
): Promise<Verdict> {
  const verdict = decideWithInstalls(policy, input);
  return opening ? waive(verdict, { input, revision: policy.revision }, opening) : verdict;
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
    const { unmapped } = action;
    const plain = unmapped && { actions: [unmapped], occasion: { ...subjectOf(unmapped), ...occasion } };
    return this.event([action], caller, Object.assign(subjectOf(action), occasion), plain);
  }

  /** Judges an occasion that stands for any number of actions. */
  async event(actions: Action[], caller: Caller, occasion: Occasion, unmapped?: Reading): Promise<Verdict> {
    const { policy } = this;
    const { current: fleet, obstacle } = this.options.fleet;
    if (obstacle) throw new HookgateError('unavailable', obstacle);
    const breakGlass = fleet?.settings.fleet?.breakGlass;
    const opening = breakGlass === 'forbidden' ? undefined : this.options.breakGlass.opening;
    const reading = { actions, occasion };
    const facts = this.#facts(reading, caller, policy);
    await letOthersCatchUp();
    const input = this.options.redactor.value(facts, actions);
    if (!fleet) return decide(policy, input, opening);

    // Local paths and tool mappings shape the facts, so where they could differ the fleet's policy gets its own.
    const inputOf = (each: Reading) => {
      const { now, steadyNow, session } = facts;
      const moment = { now, session, ...(steadyNow && { steadyNow }) };
      const own = this.options.redactor.value(
        { ...this.#facts(each, caller, fleet), ...moment },
        each.actions,
      );
      return isDeepStrictEqual(own, input) ? input : own;
    };
    const inputs = [
      ...(unmapped ? [inputOf(unmapped)] : []),
      isDeepStrictEqual(policy.settings.paths, fleet.settings.paths) ? input : inputOf(reading),
    ];
    const asFleet = {
      revision: fleet.revision,
      decide: async (seen: PolicyInput) => asFleetVerdict(await fleet.decide(seen), fleet.settings),
    };
    const [local, ...verdicts] = await Promise.all([
      decide(policy, input, opening),
      ...inputs.map((seen) => decide(asFleet, seen, breakGlass === 'all' ? opening : undefined)),
    ]);
    return combine(
      local,
      verdicts.reduce((worst, next) => (rank(next) < rank(worst) ? next : worst)),
    );
  }

  #facts({ actions, occasion }: Reading, caller: Caller, policy: Policy): PolicyInput {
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
    const input: PolicyInput = Object.assign(known, occasion, this.describe(actions, caller, policy));
    const steady = performance.timeOrigin + performance.now();
    if (!occasion.now && steady > Date.now() + CLOCK_SLACK_MS)
      input.steadyNow = new Date(steady).toISOString();
    return input;
  }

  /** For text that is about to be taken apart, after which a secret in it might not be recognised. */
  redact(text: string): string {
    return this.options.redactor.value(text);
  }

  describe(
    actions: Action[],
    { cwd, home, workspace, userProven: mayBeApart }: Caller,
    policy = this.policy,
  ): ActionFacts {
    const { scratch: scratchPaths, protected: protectedPaths } = policy.settings.paths;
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
    fleet: options.fleet ?? {},
    breakGlass: options.breakGlass ?? {},
    redactor: options.redactor ?? createRedactor(randomUUID()),
    guardPaths: options.guardPaths ?? [],
    guardAddress: options.guardAddress ?? (() => undefined),
    memory: options.memory ?? new PolicyMemory(),
  });
}
