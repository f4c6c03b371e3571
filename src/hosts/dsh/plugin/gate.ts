import type { Context } from '@deepseek-ai/cordis';
import type { PreToolDecision, ToolExecution } from '@deepseek-ai/dsh-tools';
import { refusalFor, type Client, type Verdict } from '../../../client/index.js';
import { ApprovalNotices } from './approvals.js';
import { createEnvironment } from './environment.js';
import { callOf, Permits } from './permit.js';
import { Results } from './results.js';
import { judgeNamedSkills } from './skills.js';

const NOT_JUDGED = 'Hookgate refused this call: another plugin kept it from being judged.';
const ALTERED = 'Hookgate refused this call: another plugin changed it after it was judged.';
const NO_REWRITE =
  'Hookgate refused this call: a gateway plugin changes its arguments, and DeepSeek Harness cannot run changed ones. Tell the user.';

interface Ruling {
  /** The call as it was judged. */
  name: string;
  arguments: unknown;
  refusal: string | undefined;
  /** The audit says that the call may run, so it has to say what became of it. */
  owesOutcome: boolean;
}

/** dsh runs a call that is denied without a reason, so a refusal is never empty. */
function refusalIn({ effect, message, args }: Verdict): string | undefined {
  if (effect !== 'pass') return message || 'Hookgate refused this call.';
  return args === undefined ? undefined : NO_REWRITE;
}

/** Covers every call in the process: those of subagents, and each that a Code Mode program makes. */
export function installGate(ctx: Context, client: Client): void {
  const notices = new ApprovalNotices(client);
  const permits = new Permits(ctx, client, notices);
  const results = new Results(client);
  const prepareEnvironment = createEnvironment(client);
  const rulings = new Map<Readonly<ToolExecution>, Ruling>();

  async function rule(exec: ToolExecution, next: () => Promise<PreToolDecision>): Promise<PreToolDecision> {
    const judged = { name: exec.name, arguments: exec.arguments };
    const attempt = { ...exec };
    let verdict = await permits.judge(attempt);
    const keep = (refusal: string | undefined) =>
      rulings.set(exec, { ...judged, refusal, owesOutcome: verdict.effect === 'pass' });
    keep(refusalIn(verdict));

    // Never `allow`, which would skip the other plugins. Nobody is asked about a call that one of them denies.
    const others = verdict.effect === 'deny' ? undefined : await next();
    if (others?.kind === 'deny') return others;
    verdict = await permits.confirm(attempt, verdict);
    const refusal = refusalIn(verdict) ?? (await prepareEnvironment(attempt).catch(refusalFor));
    keep(refusal);
    return others && refusal === undefined ? others : { kind: 'deny', reason: refusal ?? NOT_JUDGED };
  }

  function objection(exec: Readonly<ToolExecution>): string | undefined {
    const ruling = rulings.get(exec);
    if (!ruling) return NOT_JUDGED;
    return (
      ruling.refusal ??
      (ruling.name === exec.name && ruling.arguments === exec.arguments ? undefined : ALTERED)
    );
  }

  ctx.on('tools/pre-execute', rule, { prepend: true });
  // A listener outside ours can skip or overturn it, but none can overturn a guard.
  ctx.tools.guard(objection);

  // Here and not after the call, where a replaced value would escape dsh's limit on a result's size.
  ctx.on(
    'tools/execute',
    async (exec, next) => {
      // dsh skips its guards when some plugin denies without a reason.
      const refusal = objection(exec);
      if (refusal !== undefined) throw new Error(refusal);
      const started = performance.now();
      const result = await next();
      rulings.delete(exec);
      return results.check(exec, result, performance.now() - started);
    },
    { prepend: true },
  );
  ctx.on('tools/post-execute', async (exec, _result, next) => results.withChangedText(exec, await next()));
  ctx.on('tools/result', (exec, result) => {
    const ruling = rulings.get(exec);
    rulings.delete(exec);
    if (ruling?.owesOutcome) results.record(callOf({ ...exec, ...ruling }), result);
    return undefined;
  });

  permits.answerPrompts(({ agent, callId, toolName }) => {
    const [only, ...more] = [...rulings.keys()].filter(
      (exec) => exec.agent === agent && exec.callId === callId && exec.name === toolName,
    );
    // The model chooses ids. Where two calls share one, the prompt is left to the user.
    return more.length === 0 ? only : undefined;
  });
  judgeNamedSkills(ctx, client, async (attempt) =>
    refusalIn(await permits.confirm(attempt, await permits.judge(attempt))),
  );

  ctx.effect(() => async () => {
    notices.stop();
    await results.flush();
    client.close();
  });
}
