import * as z from 'zod';
import { HookgateError } from '../errors.js';
import { findingsWith, strongestEffect, type Effect, type Finding } from '../hooks/finding.js';
import { describeIssues } from '../support/validate.js';
import { revisionOf, type Bundle, type RuleInfo } from './bundle.js';
import { isCovered } from './coverage.js';
import { Engine, type EngineOptions } from './engine.js';
import { remainderOf } from './exceptions.js';
import type { PolicyInput } from './input.js';
import { modeOf, REASONING_EFFORTS, type Settings } from './settings.js';

const changeSchema = z.strictObject({
  env: z.record(z.string(), z.string().nullable()).optional(),
  headers: z.record(z.string(), z.string()).optional(),
  maxOutputTokens: z.int().positive().optional(),
  maxReasoningEffort: z.enum(REASONING_EFFORTS).optional(),
});

/** What a rule wants altered in an environment or a model request. In `env`, `null` removes a variable. */
export type Change = z.infer<typeof changeSchema>;

interface Decision {
  findings: { rule: string; effect: Finding['effect']; reason: unknown }[];
  changes: { rule: string; change: unknown }[];
}

export interface Verdict {
  effect: Effect;
  findings: Finding[];
  changes: Change[];
  /** The rules whose changes were left out because of monitor mode. */
  monitoredChanges: string[];
  /** Exactly what the policy saw. */
  input: PolicyInput;
  revision: string;
  /** The fleet's policy, and what it saw if that is not `input`. */
  fleet?: { revision: string; input?: PolicyInput };
  /** The id of the opening, while break-glass sets the policy aside. */
  breakGlass?: string;
}

/** These hooks cannot refuse, and the call that they belong to is judged at another. */
const CHANGE_ONLY_HOOKS = new Set(['shell.env', 'chat.headers', 'chat.params']);

/** One revision of a policy: its rules, and the settings that soften them. The same input gives the same verdict. */
export class Policy {
  readonly revision: string;
  readonly settings: Settings;
  readonly catalog: Record<string, RuleInfo>;

  private constructor(
    readonly bundle: Bundle,
    private readonly engine: Engine,
  ) {
    this.revision = revisionOf(bundle);
    ({ settings: this.settings, catalog: this.catalog } = bundle.data.hookgate);
  }

  static async start(bundle: Bundle, options: EngineOptions): Promise<Policy> {
    return new Policy(bundle, new Engine(await WebAssembly.compile(bundle.wasm), bundle.data, options));
  }

  async decide(input: PolicyInput): Promise<Verdict> {
    const decision = await this.#evaluate(input);
    let findings = CHANGE_ONLY_HOOKS.has(input.hook) ? [] : this.#findingsOf(decision);
    if (findings.length > 0) {
      await this.#applyExceptions(input, findings);
      const allowsFor = async (part: PolicyInput) =>
        findingsWith('allow', this.#findingsOf(await this.#evaluate(part)));
      if (findingsWith('allow', findings).length > 0 && !(await isCovered(input, allowsFor)))
        findings = findings.filter(({ effect }) => effect !== 'allow');
    }
    const changes = decision.changes
      .filter(({ rule }) => modeOf(this.settings, rule) === 'enforce')
      .map(({ rule, change }) => {
        const parsed = changeSchema.safeParse(change);
        if (parsed.success) return parsed.data;
        throw new HookgateError(
          'plugin_failed',
          `The rule ${rule} is at fault: ${describeIssues(parsed.error, ['change'])}`,
        );
      });
    const monitoredChanges = [...new Set(decision.changes.map(({ rule }) => rule))].filter(
      (rule) => modeOf(this.settings, rule) === 'monitor',
    );
    return {
      effect: strongestEffect(findings),
      findings,
      changes,
      monitoredChanges,
      input,
      revision: this.revision,
    };
  }

  async #evaluate(input: PolicyInput): Promise<Decision> {
    const decision = (await this.engine.evaluate(input)) as Decision | undefined;
    if (!decision) throw new HookgateError('plugin_failed', 'The policy gave no decision.');
    return decision;
  }

  #findingsOf(decision: Decision): Finding[] {
    return decision.findings
      .filter(({ rule }) => modeOf(this.settings, rule) !== 'off')
      .map(({ rule, effect, reason }) => {
        const advice = this.catalog[rule]?.advice;
        return {
          rule,
          effect: effect === 'allow' ? effect : (this.settings.rules[rule]?.effect ?? effect),
          reason: typeof reason === 'string' ? reason : JSON.stringify(reason),
          ...(advice && effect !== 'allow' && { advice }),
          ...(modeOf(this.settings, rule) === 'monitor' && { waiver: { kind: 'monitor' as const } }),
        };
      });
  }

  async #applyExceptions(input: PolicyInput, findings: Finding[]): Promise<void> {
    const objections = findings.filter(({ effect, waiver }) => effect !== 'allow' && !waiver);
    for (const rule of new Set(objections.map((finding) => finding.rule))) {
      if (this.catalog[rule]?.guard) continue;
      // Each exception takes its part out of the call. The rule is waived once it has nothing against the rest.
      let rest = input;
      for (const exception of this.settings.exceptions.filter((each) => each.rule === rule)) {
        const remainder = remainderOf(rest, exception);
        if (!remainder) continue;
        if (remainder !== 'nothing') {
          rest = remainder;
          if (
            (await this.#evaluate(rest)).findings.some(
              (left) => left.rule === rule && left.effect !== 'allow',
            )
          )
            continue;
        }
        const { owner, reason, expires } = exception;
        for (const finding of objections)
          if (finding.rule === rule) finding.waiver = { kind: 'exception', owner, reason, expires };
        break;
      }
    }
  }
}
