import { freezeData } from './data.js';
import { withinDeadline } from './deadline.js';
import { findingsWith, isReserved, strongestEffect, type Effect } from './finding.js';
import { GATES } from './gates.js';
import { askMessage, denyMessage, failureMessage, unapprovedMessage } from './messages.js';
import type { Approval, Settlement, SettlementOf } from './plugin.js';
import { closedFailure, type HookRun, type Stage } from './run.js';
import type { HookOutput, PluginHookName } from './schemas.js';

/** An approver may wait 45 s for a person. Our clients give up at 55 s, and hosts at 60 s. */
const APPROVER_DEADLINE_MS = 48_000;

interface Decision {
  effect: Effect;
  message?: string;
  approval?: Approval;
}

/** Turns what the callbacks left into one final result, and waits until every observer has seen it. */
export async function settle<Hook extends PluginHookName>(
  run: HookRun,
  stage: Stage<Hook>,
): Promise<SettlementOf<Hook>> {
  let decision = decide(run, stage);
  if (decision.effect === 'ask' && (!run.context.canPrompt || isReserved(run.context.findings)))
    decision = await seekApproval(run, stage, decision);

  let settlement = settlementOf(run, stage, decision);
  for (const observer of run.runtime.registry.listeners('observer')) {
    try {
      await withinDeadline(observer.callback(settlement as Settlement), run.runtime.callbackDeadlineMs);
    } catch (error) {
      run.fail(observer, stage.hook, error);
      settlement = settlementOf(run, stage, closedFailure(run.failures) ? decide(run, stage) : decision);
    }
  }
  return settlement;
}

function decide<Hook extends PluginHookName>(run: HookRun, { hook, output }: Stage<Hook>): Decision {
  const failure = closedFailure(run.failures);
  if (failure) return { effect: 'deny', message: failureMessage(failure) };
  if (!GATES[hook]) return { effect: 'pass' };

  const { findings } = run.context;
  const effect = strongestEffect(findings);
  if (run.refusal || effect === 'deny') {
    return { effect: 'deny', message: run.refusal?.message ?? denyMessage(findingsWith('deny', findings)) };
  }
  if (effect === 'ask') return { effect, message: askMessage(findingsWith('ask', findings)) };
  // An allow answers the host's own prompt. Anywhere else it would widen what the user has permitted.
  const allowed = 'decision' in output && (effect === 'allow' || output.decision === 'allow');
  return { effect: allowed ? 'allow' : 'pass' };
}

async function seekApproval<Hook extends PluginHookName>(
  run: HookRun,
  stage: Stage<Hook>,
  ask: Decision,
): Promise<Decision> {
  const [approver] = run.runtime.registry.listeners('approver');
  let approval: Approval | undefined;
  if (approver) {
    try {
      approval = await withinDeadline(
        approver.callback(settlementOf(run, stage, ask) as Settlement),
        APPROVER_DEADLINE_MS,
      );
    } catch (error) {
      run.fail(approver, stage.hook, error);
      return decide(run, stage);
    }
  }
  if (approval?.granted === true) return { effect: 'pass', approval };
  return {
    effect: 'deny',
    message: unapprovedMessage(findingsWith('ask', run.context.findings), approval?.message),
    approval,
  };
}

function settlementOf<Hook extends PluginHookName>(
  run: HookRun,
  stage: Stage<Hook>,
  decision: Decision,
): SettlementOf<Hook> {
  return Object.freeze({
    hook: stage.hook,
    input: stage.input,
    initialOutput: stage.initialOutput,
    effect: decision.effect,
    message: decision.message,
    approval: decision.approval,
    output: freezeData(finalOutput(run, stage, decision)),
    context: run.context,
    failures: [...run.failures],
    startedAt: run.startedAt,
  });
}

function finalOutput<Hook extends PluginHookName>(
  run: HookRun,
  { hook, output }: Stage<Hook>,
  { effect, message }: Decision,
): HookOutput<Hook> {
  if (effect === 'deny') return GATES[hook]?.refuse(output, { ...run.refusal, message }) ?? output;
  if ('decision' in output) return { ...output, decision: effect === 'allow' ? 'allow' : 'ask' };
  return output;
}
