import { Territory } from '../facts/paths/territory.js';
import { findingsWith, strongestEffect, type Effect, type Finding } from '../hooks/finding.js';
import type { PolicyInput } from './input.js';
import type { Policy } from './policy.js';
import { exampleOf, Tally, type Group } from './tally.js';

/** Evaluations that wait together share one watchdog. */
const BATCH_SIZE = 250;

/** The parts of a decision's audit record that a replay reads. */
export interface RecordedDecision {
  seq: number;
  subject?: string;
  policyRevision?: string;
  input?: object;
  fleetRevision?: string;
  fleetInput?: object;
  shortened?: true;
  findings?: Finding[];
  notes?: Record<string, unknown>;
}

interface Shift {
  rule: string;
  from: Effect;
  to: Effect;
}

export interface ReplayReport {
  revision: string;
  judged: number;
  changed: number;
  /** Calls that pass only because of monitor mode. */
  monitored: number;
  /** Records whose input was too bulky to keep whole. They are not judged. */
  shortened: number;
  /** Decisions that never reached the policy, as when a plugin refused first. */
  withoutInput: number;
  rules: Group<Shift>[];
}

/** `paths` act on the facts and not in Rego, so a recorded input carries those of the policy that it was made for. */
function withPathsOf({ settings: { paths } }: Policy, input: PolicyInput): PolicyInput {
  if (input.files.length === 0) return input;
  const { cwd, home, workspace } = input;
  const territory = Territory.of({
    cwd,
    home,
    workspace,
    scratchPaths: paths.scratch,
    protectedPaths: paths.protected,
  });
  const files = input.files.map((file) => {
    const classes = file.classes.filter((name) => name !== 'protected');
    const isProtected =
      paths.protected.length > 0 && territory.classify(file.path, file).includes('protected');
    const location = file.location === 'workspace' ? file.location : territory.locate(file.path);
    return {
      ...file,
      classes: isProtected ? [...classes, 'protected' as const] : classes,
      location: location === 'workspace' ? file.location : location,
    };
  });
  return { ...input, files };
}

/** The rules to thank or blame: those that now speak more strongly, or else those that no longer do. */
function causesOf(before: Finding[], after: Finding[]): Finding[] {
  const speakers = (findings: Finding[]) => findingsWith(strongestEffect(findings), findings);
  const silentIn = (findings: Finding[]) => (one: Finding) =>
    !findingsWith(one.effect, findings).some(({ rule }) => rule === one.rule);
  const gained = speakers(after).filter(silentIn(before));
  return [
    ...new Map(
      (gained.length > 0 ? gained : speakers(before)).map((finding) => [finding.rule, finding]),
    ).values(),
  ];
}

/** What the policies said of a call, whether or not break-glass then set it aside. */
function findingsOf({ findings = [], notes }: RecordedDecision): Finding[] {
  const ownRules = (notes?.policyRules ?? []) as string[];
  return findings
    .filter(({ rule }) => ownRules.includes(rule))
    .map((finding) => (finding.waiver?.kind === 'break-glass' ? { ...finding, waiver: undefined } : finding));
}

export interface ReplayOptions {
  /** Which of a call's two policies the new one stands in for. What the other said stays as it was recorded. */
  replaces?: 'local' | 'fleet';
  onProgress?: (report: ReplayReport, seq: number) => void;
}

/** Puts recorded inputs to a policy, and reports the verdicts that differ. Memory does not grow with the records. */
export async function replay(
  records: AsyncIterable<RecordedDecision>,
  policy: Policy,
  { replaces = 'local', onProgress }: ReplayOptions = {},
): Promise<ReplayReport> {
  const report: ReplayReport = {
    revision: policy.revision,
    judged: 0,
    changed: 0,
    monitored: 0,
    shortened: 0,
    withoutInput: 0,
    rules: [],
  };
  const tally = new Tally<Shift>();

  async function judgeAgain(record: RecordedDecision): Promise<void> {
    const { seq, subject } = record;
    const revision = replaces === 'fleet' ? record.fleetRevision : record.policyRevision;
    const input = ((replaces === 'fleet' && record.fleetInput) || record.input) as PolicyInput;
    const before = findingsOf(record);
    const said = await policy.decide(revision === policy.revision ? input : withPathsOf(policy, input)).then(
      (verdict) => verdict.findings,
      (error: Error): Finding[] => [{ rule: '(policy failure)', effect: 'deny', reason: error.message }],
    );
    const after = [...said, ...before.filter(({ source = 'local' }) => source !== replaces)];
    const [from, to] = [strongestEffect(before), strongestEffect(after)];
    report.judged += 1;
    if (to === 'pass' && said.some(({ effect, waiver }) => effect !== 'allow' && waiver?.kind === 'monitor'))
      report.monitored += 1;
    if (from === to) return;
    report.changed += 1;
    for (const { rule, reason } of causesOf(before, after))
      tally.add({ rule, from, to }, () => ({ ...exampleOf(input, subject), reason, seq }));
  }

  let batch: RecordedDecision[] = [];
  for await (const record of records) {
    if (!record.input) report.withoutInput += 1;
    else if (record.shortened) report.shortened += 1;
    else if (batch.push(record) === BATCH_SIZE) {
      await Promise.all(batch.map(judgeAgain));
      onProgress?.(report, record.seq);
      batch = [];
    }
  }
  await Promise.all(batch.map(judgeAgain));
  return { ...report, rules: tally.groups() };
}
