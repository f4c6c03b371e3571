import { styleText } from 'node:util';
import type { AuditRecord, Story } from '../../audit/index.js';
import { clip } from '../../audit/shorten.js';
import { HIDDEN_CHARACTER } from '../../support/printable.js';
import { printable } from '../../support/printable.js';

const COLOURS = { deny: 'red', ask: 'yellow', allow: 'green', pass: 'dim' } as const;
const LONGEST_SUBJECT = 160;
/** A carriage return on its own would let a CSV cell write over its line. */
const INVISIBLE = new RegExp(String.raw`(?!\r?\n)${HIDDEN_CHARACTER.source}`, 'gu');

/** The same JSON, with no character that a terminal would act on or hide. */
export function inertJson(json: string): string {
  const escape = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return json.replace(INVISIBLE, (character) => character.split('').map(escape).join(''));
}

export function printRecords(records: AuditRecord[]): void {
  for (const record of records) console.log(inertJson(JSON.stringify(record)));
}

const utc = (time: string) => `${time.slice(0, 19).replace('T', ' ')}Z`;

function outcomeText({ exitCode, status }: AuditRecord): string {
  return exitCode === undefined ? (status === 'error' ? 'failed' : 'done') : `exit ${exitCode}`;
}

function eventText({ event, message, details }: AuditRecord): string {
  const plain = Object.entries(details ?? {}).filter(([, value]) => typeof value !== 'object');
  return [event, message ?? plain.map(([name, value]) => `${name}=${String(value)}`).join(' ')].join(' ');
}

function remarksOn({ decision, outcome, gaps }: Story): string[] {
  const rules = (decision?.findings ?? []).map(({ rule, waiver }) =>
    waiver ? `${rule} (${waiver.kind})` : rule,
  );
  return [
    ...new Set(rules),
    ...(decision?.failures ?? []).map(({ pluginId }) => `${pluginId} failed`),
    ...(decision?.approval ? [decision.approval.granted ? 'approved' : 'needed approval'] : []),
    ...(outcome ? [outcomeText(outcome)] : []),
    ...gaps.map(({ details }) => `GAP: ${String(details?.gap)}`),
  ];
}

/** Columns only ever widen, so that those of `--follow` stay in line. */
export class StoryTable {
  private readonly widths = [0, 0, 5, 0, 0, 0];

  print(stories: Story[]): void {
    const rows = stories.map((story) => {
      const [first] = story.records;
      const { decision, outcome } = story;
      const { host = '-', user = '-', tool = '-', hook = '', subject } = decision ?? outcome ?? first;
      const cells = [
        `#${first.seq}`,
        utc(first.time),
        decision?.effect ?? (outcome ? 'ran' : 'event'),
        host,
        user,
        tool,
      ];
      // A hook that is no step of a tool call would otherwise read as one.
      const what = first.callKey ? (subject ?? '') : `${hook} ${subject ?? ''}`;
      const remarks = remarksOn(story).join(', ');
      const text = clip(decision || outcome ? what : eventText(first), LONGEST_SUBJECT);
      return { story, cells: cells.map((cell) => printable(clip(cell, 32))), text, remarks };
    });
    for (const { cells } of rows)
      for (const [column, cell] of cells.entries())
        this.widths[column] = Math.max(this.widths[column] ?? 0, cell.length);

    for (const { story, cells, text, remarks } of rows) {
      const padded = cells.map((cell, column) => cell.padEnd(this.widths[column] ?? 0));
      const effect = story.decision?.effect;
      if (effect && process.stdout.isTTY && process.stdout.hasColors())
        padded[2] = styleText(COLOURS[effect], padded[2] ?? '');
      console.log([...padded, printable(text), remarks && printable(`[${remarks}]`)].join('  ').trimEnd());
    }
  }
}

type Fact = [label: string, text: string | false | undefined];

function factsOf(record: AuditRecord): Fact[] {
  const { findings = [], failures = [], approval, result, durationMs, input } = record;
  const json = (value: unknown) => value !== undefined && JSON.stringify(value);
  const list = (name: string) =>
    Array.isArray(input?.[name]) ? (input[name] as Record<string, string>[]) : [];
  return [
    ...findings.map(({ rule, effect, reason, waiver }): Fact => [
      'finding',
      `${rule} says ${effect}${waiver ? ` (${waiver.kind})` : ''}: ${reason}`,
    ]),
    ...list('files').map(({ op, path }): Fact => ['file', `${op} ${path}`]),
    ...list('network').map(({ host, sends }): Fact => ['network', `${sends ? 'sends to ' : ''}${host}`]),
    ['approval', approval && [approval.granted ? 'granted' : 'not granted', approval.id].join(' ')],
    ...failures.map(({ pluginId, message }): Fact => ['failure', `${pluginId}: ${message}`]),
    ['message', record.message],
    ['changes', json(record.changes)],
    ['notes', json(record.notes)],
    ['details', json(record.details)],
    ['policy', record.policyRevision],
    ['took', durationMs !== undefined && `${durationMs} ms`],
    ['result', result && `${result.size} bytes${result.excerpt && `: ${result.excerpt}`}`],
  ];
}

function printFacts(facts: Fact[], indent = ''): void {
  for (const [label, text] of facts) if (text) console.log(printable(`${indent}${label.padEnd(10)}${text}`));
}

export function printStory({ records, decision, outcome }: Story): void {
  const call = records.find(({ args }) => args !== undefined) ?? records[0];
  const { callKey, callId, host, user, userProven, taskId, workspace, tool, hostTool, subject, args } = call;
  printFacts([
    ['call', callKey && [callKey, callId && `(${callId})`].join(' ')],
    ['who', user && `${user} (${userProven ? 'proven' : 'asserted'}) on ${host}`],
    ['session', taskId],
    ['workspace', workspace],
    ['tool', hostTool && hostTool !== tool ? `${tool} (${hostTool})` : tool],
    ['request', subject],
    ['arguments', args !== undefined && JSON.stringify(args)],
  ]);
  for (const record of records) {
    if (record.kind === 'outcome' && record !== outcome) continue;
    const what = record.effect ?? (record.kind === 'outcome' ? outcomeText(record) : record.event);
    console.log(`\n${printable(`#${record.seq}  ${utc(record.time)}  ${record.hook ?? 'event'}  ${what}`)}`);
    const ranOtherwise = record === outcome && record.subject !== subject && record.subject;
    printFacts([['ran', ranOtherwise], ...factsOf(record)], '  ');
  }
  if (callKey && !outcome && decision?.effect !== 'deny') console.log('\nThe host has reported no outcome.');
}
