import type { NewRecord } from '../../src/audit/index.js';
import { clip, shorten } from '../../src/audit/shorten.js';
import type { Settlement } from '../../src/index.js';
import { recall } from '../../src/support/recall.js';
import type { Echoes } from '../../src/secrets/echoes.js';
import type { Redactor } from '../../src/secrets/index.js';
import { rewriteStrings } from '../../src/secrets/walk.js';
import { argumentsOf, changesOf, subjectOf, toolOf } from './describe.js';
import { shortenHereDocuments } from './here-documents.js';

// The longest texts that are kept whole, in characters.
const LONGEST_NAME = 512;
const LONGEST_CONTENT = 256;
const LONGEST_PROSE = 4096;
const LONGEST_COMMAND = 16_384;

/** A command is both the subject and an argument, and is parsed for this. */
const withoutSavedFiles = recall((command) => shortenHereDocuments(command, LONGEST_CONTENT));

/** Hooks that fire for every model request. They are recorded only when something happened. */
const isRoutine = (hook: string) => hook.startsWith('chat.') || hook === 'tool.definition';

/** Gives the same object if it is kept whole, and only then can it be replayed. */
function shortenInput(seen: object | undefined, { action }: Settlement['context']): NewRecord['input'] {
  const input = seen as NewRecord['input'];
  const mcp = input?.mcp as { args?: unknown } | undefined;
  const args = shorten(mcp?.args, LONGEST_CONTENT, action?.tool === 'mcp' ? action.args : undefined);
  const short = args === mcp?.args ? input : { ...input, mcp: { ...mcp, args } };
  return shorten(short, LONGEST_COMMAND) as NewRecord['input'];
}

/** The redacted record of a settlement, if it deserves one. It has yet to be given a tool's `result`, less the `echoes`. */
export function recordOf(
  settlement: Settlement,
  redactor: Redactor,
): { record: NewRecord; echoes?: Echoes } | undefined {
  const { hook, input, output, context, effect, failures } = settlement;
  const { action, findings, policy } = context;
  const changes = changesOf(settlement);
  const notes = Object.keys(context.notes).length > 0 ? context.notes : undefined;
  if (isRoutine(hook) && !changes && !notes && findings.length + failures.length === 0) return undefined;

  const text = (value: string | undefined, longest = LONGEST_NAME) =>
    value ? clip(redactor.text(value), longest) : undefined;
  const data = <Value>(value: Value, longest: number) =>
    value === undefined ? value : (shorten(redactor.value(value), longest, value) as Value);

  const rawArgs = argumentsOf(settlement);
  // A secret that the arguments mark as one can recur unmarked, as in `TOKEN=x; deploy x`.
  const { args, echoes } = redactor.forArguments(rawArgs);
  const subject = subjectOf(settlement);

  const isOutcome = hook.endsWith('.after');
  const tool = text(toolOf(settlement));
  const policyInput = shortenInput(policy?.input, context);
  const fleetInput = policy?.fleet?.input && shortenInput(policy.fleet.input, context);
  const withoutFiles = <Value>(value: Value) =>
    tool === 'shell' && subject?.includes('<<')
      ? (rewriteStrings(value, (command) => withoutSavedFiles(command)) as Value)
      : value;
  const record: NewRecord = {
    kind: isOutcome ? 'outcome' : 'decision',
    hook,
    host: text(context.host),
    user: text(context.user),
    userProven: context.userProven,
    workspace: text(context.workspace, LONGEST_PROSE),
    taskId: text(context.taskId),
    readKeyDigest: context.readKeyDigest,
    callId: 'callId' in input ? text(input.callId) : undefined,
    callKey: context.callKey,
    tool,
    hostTool: 'tool' in input ? text(input.tool) : undefined,
    subject: subject ? clip(withoutFiles(redactor.forSummary(subject, echoes)), LONGEST_PROSE) : undefined,
    args: shorten(withoutFiles(args), tool === 'shell' ? LONGEST_COMMAND : LONGEST_CONTENT, rawArgs),
    actionDigest:
      action && action.tool !== 'unreadable' ? redactor.fingerprint(JSON.stringify(action)) : undefined,
    effect: isOutcome ? undefined : effect,
    message: text(settlement.message, LONGEST_PROSE),
    findings:
      isOutcome && findings.length === 0
        ? undefined
        : findings.map((finding) => ({
            ...data(finding, Infinity),
            reason: text(finding.reason, LONGEST_PROSE) ?? '',
            advice: text(finding.advice, LONGEST_PROSE),
          })),
    approval: data(settlement.approval, Infinity),
    policyRevision: policy?.revision,
    input: policyInput,
    fleetRevision: policy?.fleet?.revision,
    fleetInput,
    shortened: policyInput !== policy?.input || fleetInput !== policy?.fleet?.input || undefined,
    changes: shorten(redactor.forSummary(changes, echoes), LONGEST_CONTENT, changes) as NewRecord['changes'],
    notes: data(notes, LONGEST_PROSE),
    failures:
      failures.length > 0
        ? failures.map((failure) => ({ ...failure, message: text(failure.message, LONGEST_PROSE) ?? '' }))
        : undefined,
  };
  if (isOutcome && 'result' in output) {
    record.status = output.status;
    record.exitCode = context.exitCode ?? undefined;
    record.durationMs = context.durationMs;
  } else if (isOutcome) record.status = 'success';
  return { record, echoes };
}
