import type { Context } from '@deepseek-ai/cordis';
import type { ToolExecution } from '@deepseek-ai/dsh-tools';
import type { ApprovalOutcome, ApprovalRequest } from '@deepseek-ai/dsh-user-approval';
import { isObject, type Call, type Client, type Verdict } from '../../../client/index.js';
import type { ApprovalNotices } from './approvals.js';
import { sessionOf } from './session.js';

/** A tool call, or a skill that the user named. */
export type Attempt = Pick<ToolExecution, 'name' | 'arguments' | 'agent' | 'signal'> &
  Partial<Pick<ToolExecution, 'callId'>>;

export function callOf({ name, arguments: args, agent, callId }: Attempt): Call {
  return { ...sessionOf(agent), tool: name, args, callId };
}

const UNCONFIRMED: Partial<Record<ApprovalOutcome, string>> = {
  rejected: 'The user declined. Do not try it another way.',
  cancelled: 'The question was withdrawn, so the call did not run.',
};

/** Gets a call judged and, where a rule asks, confirmed by a person. */
export class Permits {
  readonly #ownQuestions = new WeakSet<ApprovalRequest>();

  constructor(
    private readonly ctx: Context,
    private readonly client: Client,
    private readonly notices: ApprovalNotices,
  ) {}

  async judge(attempt: Attempt, canPrompt = this.#canPrompt(attempt)): Promise<Verdict> {
    const verdict = await this.client.before(callOf(attempt), { canPrompt, signal: attempt.signal });
    if (verdict.effect === 'deny' && verdict.approval?.id) this.notices.follow(verdict.approval.id, attempt);
    return verdict;
  }

  /**
   * Turns an `ask` into `pass` or `deny`. We put the question ourselves: a decision of `ask` would not tell us the
   * answer, another plugin could overturn it, and dsh would keep our reason from the model.
   */
  async confirm(attempt: Attempt, verdict: Verdict): Promise<Verdict> {
    if (verdict.effect !== 'ask') return verdict;
    const outcome = await this.#prompt(attempt, verdict.message);
    if (outcome === 'allowed-once') return { ...verdict, effect: 'pass' };
    if (outcome === 'unavailable') return this.judge(attempt, false);
    return { ...verdict, effect: 'deny', message: `${verdict.message}\n${UNCONFIRMED[outcome]}` };
  }

  /** Lets policy answer the prompts that dsh and other plugins raise. `find` gives the call that one is about. */
  answerPrompts(find: (request: ApprovalRequest) => Attempt | undefined): void {
    this.ctx.on(
      'approval/request',
      async (request, next) => {
        const attempt = this.#ownQuestions.has(request) ? undefined : find(request);
        if (!attempt) return next();
        const { effect } = await this.client.permission(callOf(attempt), { signal: request.signal });
        if (effect === 'deny') return 'rejected';
        // A rule that allows a command has not allowed it to leave the sandbox.
        const leavesSandbox = isObject(attempt.arguments) && 'sandbox_permissions' in attempt.arguments;
        return effect === 'allow' && !leavesSandbox ? 'allowed-once' : next();
      },
      { prepend: true },
    );
  }

  /** Not in a subagent or with full access, where dsh rejects unasked, nor headless, where only we listen. */
  #canPrompt({ agent }: Attempt): boolean {
    const approval = this.ctx.get('approval');
    if (!approval || !agent) return false;
    const policy = approval.overrideOf(agent.session) ?? approval.config.policy;
    return policy !== 'never' && this.ctx.events.dispatch('waterfall', ['approval/request']).length > 1;
  }

  async #prompt({ agent, name, callId, signal }: Attempt, reason?: string): Promise<ApprovalOutcome> {
    const approval = this.ctx.get('approval');
    if (!approval || !agent) return 'unavailable';
    const question = { agent, toolName: name, callId, reason, signal };
    this.#ownQuestions.add(question);
    return approval.request(question).catch(() => 'unavailable');
  }
}
