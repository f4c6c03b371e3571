import { openAuditReader, type AuditReader } from '../../audit/reader.js';
import type { AuditRecord } from '../../audit/record.js';
import { readRecord } from '../../audit/search.js';
import { storiesOf, wholeStories } from '../../audit/stories.js';
import { HookgateError } from '../../errors.js';
import type { StateDirectory } from '../../state.js';
import { printRecords, printStory, StoryTable } from './render.js';

async function recordsNamed(reader: AuditReader, id: string): Promise<AuditRecord[]> {
  const seq = Number(/^#?(\d{1,15})$/.exec(id)?.[1]);
  if (seq) for await (const record of reader.stream({ after: seq - 1, through: seq })) return [record];
  const { records } = await reader.query({ call: id });
  return records.length > 0 ? records : (await reader.query({ id })).records;
}

export async function show(state: StateDirectory, id: string, { json }: { json?: boolean }): Promise<void> {
  const reader = await openAuditReader(state);
  const stories = await wholeStories(reader, await recordsNamed(reader, id));
  for (const [index, story] of stories.entries()) {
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
