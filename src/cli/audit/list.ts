import { setTimeout as sleep } from 'node:timers/promises';
import { openAuditReader } from '../../audit/reader.js';
import { readRecord } from '../../audit/record.js';
import { storyPage } from '../../audit/stories.js';
import { storiesOf } from '../../audit/story.js';
import type { StateDirectory } from '../../state/directory.js';
import { queryOf, type FilterFlags } from './filter-options.js';
import { printRecords, StoryTable } from './render.js';

const FOLLOW_EVERY_MS = 250;

export interface ListFlags extends FilterFlags {
  json?: boolean;
  follow?: boolean;
}

export async function list(state: StateDirectory, { json, follow, ...flags }: ListFlags): Promise<void> {
  const reader = await openAuditReader(state);
  const query = await queryOf(state, flags);
  const table = new StoryTable();
  let { last: seen } = await reader.head();
  // Ending the page where following begins keeps a record from being missed or printed twice.
  if (follow) query.cursor ??= String(seen + 1);

  const page = json ? await reader.query(query) : await storyPage(reader, query);
  const shown = 'records' in page ? page.records : page.stories;
  if ('records' in page) printRecords(page.records.toReversed());
  else table.print(page.stories);
  if (!follow) {
    if (page.nextCursor) console.error(`There are older ones: add --cursor ${page.nextCursor}`);
    else if (shown.length === 0) console.error('No record matches.');
    return reader.close();
  }

  for (;;) {
    await sleep(FOLLOW_EVERY_MS);
    const { last } = await reader.head();
    for await (const batch of reader.batches({ ...query, after: seen, through: last })) {
      if (json) printRecords(batch.map(readRecord));
      else table.print(storiesOf(batch.map(readRecord)));
    }
    seen = last;
  }
}
