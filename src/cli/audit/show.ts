import { openAuditReader, type AuditReader } from '../../audit/reader.js';
import { readRecord, type AuditRecord } from '../../audit/record.js';
import { wholeStories } from '../../audit/stories.js';
import { storiesOf, type Story } from '../../audit/story.js';
import { HookgateError } from '../../errors.js';
import type { StateDirectory } from '../../state/directory.js';
import { printRecords, printStory, StoryTable } from './render.js';

const APPROVAL_EVENTS = ['requested', 'approved', 'rejected', 'revoked', 'expired'].map(
  (step) => `approval.${step}`,
);

async function eventsOfApproval(reader: AuditReader, id: string): Promise<AuditRecord[]> {
  const { records } = await reader.query({ event: APPROVAL_EVENTS, text: id });
  return records.filter(({ details }) => details?.approvalId === id);
}

/** An approval's events belong to the first attempt, and it is often a retry that runs. */
async function withApproval(reader: AuditReader, story: Story): Promise<Story> {
  const id = story.records.find(({ approval }) => approval?.id)?.approval?.id;
  const events = id ? await eventsOfApproval(reader, id) : [];
  const others = events.filter(({ callKey }) => callKey !== story.records[0].callKey);
  const records: Story['records'] = [...story.records, ...others];
  return { ...story, records: records.sort((left, right) => left.seq - right.seq) };
}

async function recordsNamed(reader: AuditReader, id: string): Promise<AuditRecord[]> {
  const seq = Number(/^#?(\d{1,15})$/.exec(id)?.[1]);
  if (seq) for await (const record of reader.stream({ after: seq - 1, through: seq })) return [record];
  const { records } = await reader.query({ call: id });
  if (records.length > 0) return records;
  return [...(await reader.query({ id })).records, ...(await eventsOfApproval(reader, id))];
}

export async function show(state: StateDirectory, id: string, { json }: { json?: boolean }): Promise<void> {
  const reader = await openAuditReader(state);
  const stories = await wholeStories(reader, await recordsNamed(reader, id));
  for (const [index, own] of stories.entries()) {
    const story = await withApproval(reader, own);
    if (index > 0 && !json) console.log('\n---\n');
    if (json) printRecords(story.records);
    else printStory(story);
  }
  if (stories.length > 0) return reader.close();

  const session: AuditRecord[] = [];
  // A timeline shows none of the bulky parts, and a long session has many.
  const lean = (record: AuditRecord) => ({ ...record, input: undefined, args: undefined, result: undefined });
  let found = false;
  for await (const batch of reader.batches({ session: id })) {
    found = true;
    if (json) printRecords(batch.map(readRecord));
    else session.push(...batch.map(readRecord).map(lean));
  }
  await reader.close();
  if (!found) throw new HookgateError('not_found', `The audit has no record, call or session "${id}".`);
  new StoryTable().print(storiesOf(session));
}
