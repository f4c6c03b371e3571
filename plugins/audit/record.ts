import type { NewRecord } from '../../src/audit/index.js';
import { clip, shorten } from '../../src/audit/shorten.js';
import type { Settlement } from '../../src/index.js';
import { recall } from '../../src/support/recall.js';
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

/** The redacted record of a settlement, if it deserves one. It has yet to be given a tool's `result`. */
export function recordOf(settlement: Settlement, redactor: Redactor): NewRecord | undefined {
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
  const args = redactor.value(rawArgs);
  // A secret that the arguments mark as one can recur unmarked, as in `TOKEN=x; deploy x`.
  const withoutEchoes = <Value>(value: Value) =>
    redactor.value(value, args === rawArgs ? undefined : rawArgs);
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
    subject: subject ? clip(withoutFiles(withoutEchoes(subject)), LONGEST_PROSE) : undefined,
    args: shorten(
      withoutFiles(args === rawArgs ? args : withoutEchoes(rawArgs)),
      tool === 'shell' ? LONGEST_COMMAND : LONGEST_CONTENT,
      rawArgs,
    ),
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
    changes: shorten(withoutEchoes(changes), LONGEST_CONTENT, changes) as NewRecord['changes'],
    notes: data(notes, LONGEST_PROSE),
    failures:
      failures.length > 0
        ? failures.map((failure) => ({ ...failure, message: text(failure.message, LONGEST_PROSE) ?? '' }))
        : undefined,
  };
  if (!isOutcome) return record;
  if (!('result' in output)) return Object.assign(record, { status: 'success' });

  return Object.assign(record, {
    status: output.status,
    exitCode: context.exitCode ?? undefined,
    durationMs: context.durationMs,
  });
}
