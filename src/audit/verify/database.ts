import { sql, type Kysely } from 'kysely';
import { HookgateError, messageOf, systemCodeOf } from '../../errors.js';
import type { StateDirectory } from '../../state/directory.js';
import { parseCheckpoint, Signer, type Verifier } from '../checkpoint.js';
import type { Tables } from '../database.js';
import { FIELD_NAMES } from '../fields.js';
import { SIGNING_KEY_FILE } from '../files.js';
import { MerkleTree, type Frontier } from '../merkle.js';
import { existingDatabase } from '../reader.js';
import { parseRecord, PRUNED_EVENT } from '../record.js';
import { boundsOf } from '../search.js';
import { firstSeqOf, SEGMENT_SIZE, SegmentBuilder, segmentOf, TIME_RANGE } from '../segment.js';
import { connect } from '../store.js';
import { explainTrouble, isDamage, isObstacle } from '../trouble.js';
import { ChainCheck, prunedFrontier, recordRange, type Verification, type VerifyOptions } from './chain.js';

const RECORDS_AT_ONCE = 256;

type Db = Kysely<Tables>;

/** The public half of the key in the state directory, if there is one. */
export function verifierIn(state: StateDirectory, logId: string): Verifier | undefined {
  const key = state.read(SIGNING_KEY_FILE);
  return key ? new Signer(logId, key).verifier : undefined;
}

async function findPruned(db: Db): Promise<Frontier | undefined> {
  const { first } = await boundsOf(db);
  if (first <= 1) return undefined;
  const events = db.selectFrom('records').select('body').where('body', 'like', `%"event":"${PRUNED_EVENT}"%`);
  for await (const { body } of events.orderBy('seq', 'desc').stream()) {
    const frontier = prunedFrontier(parseRecord(body), first);
    if (frontier) return frontier;
  }
  return undefined;
}

/** Reads the index as a search does. A missing row hides nothing, because a search then reads the records. */
async function checkIndex(db: Db, built: SegmentBuilder, chain: ChainCheck): Promise<void> {
  const stored = await db
    .selectFrom('search_index')
    .select(['field', 'terms'])
    .where('field', 'in', [TIME_RANGE, ...FIELD_NAMES])
    .where('segment', '=', built.segment)
    .execute();
  const expected = built.isFull ? built.rows() : undefined;
  const wrong = stored.filter(({ field, terms }) => !expected?.get(field)?.equals(Buffer.from(terms)));
  const first = firstSeqOf(built.segment);
  if (wrong.length > 0)
    chain.report(
      `The search index of ${recordRange(first, first + SEGMENT_SIZE - 1)} does not match them in: ` +
        `${wrong.map(({ field }) => field).join(', ')}. A search could miss them.`,
    );
}

async function checkRecords(db: Db, chain: ChainCheck): Promise<void> {
  let builder: SegmentBuilder | undefined;
  for (let after = -Number.MAX_VALUE; ;) {
    const rows = await db
      .selectFrom('records')
      .selectAll()
      .select(sql<number>`octet_length(body)`.as('bytes'))
      .where('seq', '>', after)
      .orderBy('seq')
      .limit(RECORDS_AT_ONCE)
      .execute();
    if (rows.length === 0) break;
    for (const { seq, body, bytes } of rows) {
      if (builder?.segment !== segmentOf(seq)) {
        if (builder) await checkIndex(db, builder, chain);
        builder = new SegmentBuilder(segmentOf(seq));
      }
      const record = chain.add(body);
      if (record?.seq === seq) builder.add(record);
      else if (record) chain.report(`Moved: record ${record.seq} is stored as record ${seq}.`);
      // The driver stops reading a text at a NUL.
      if (bytes !== Buffer.byteLength(body))
        chain.report(`Edited: record ${seq} holds bytes that are not text.`);
      after = seq;
    }
  }
  if (builder) await checkIndex(db, builder, chain);

  const ahead = await db
    .selectFrom('search_index')
    .select('segment')
    .distinct()
    .where('segment', '>', builder?.segment ?? -1)
    .execute();
  for (const { segment } of ahead) await checkIndex(db, new SegmentBuilder(segment), chain);
}

function unreadable(problems: string[]): Verification {
  const chain = new ChainCheck({});
  for (const problem of problems) chain.report(problem);
  return chain.finish();
}

async function checkSnapshot(db: Db, state: StateDirectory, options: VerifyOptions): Promise<Verification> {
  // First, since a damaged B-tree can hide a row from a look-up, repeat rows for ever, or give values of any type.
  const { rows: faults } = await sql<{ quick_check: string }>`PRAGMA quick_check(5)`.execute(db);
  if (faults[0]?.quick_check !== 'ok')
    return unreadable(faults.map(({ quick_check: fault }) => `The database is damaged: ${fault}`));

  const logs = await db.selectFrom('log').selectAll().execute();
  const [log] = logs;
  const pruned = await findPruned(db);
  const chain = new ChainCheck(
    { ...options, verifier: options.verifier ?? verifierIn(state, log?.id ?? '') },
    pruned,
  );
  if (!options.verifier && !state.read(SIGNING_KEY_FILE))
    chain.report(`The signing key ${state.file(SIGNING_KEY_FILE)} is gone. --key names its public half.`);

  const latest = logs.length === 1 ? parseCheckpoint(log?.checkpoint ?? '') : undefined;
  if (latest) chain.expect(latest, 'the latest checkpoint');
  else chain.report('The latest checkpoint is missing or unreadable.');
  for (const { size, note } of await db.selectFrom('checkpoints').selectAll().execute()) {
    const earlier = parseCheckpoint(note);
    if (earlier?.size === size) chain.expect(earlier, `the checkpoint at ${size}`);
    else chain.report(`The checkpoint at ${size} is unreadable.`);
  }

  await checkRecords(db, chain);
  if (latest && chain.tree.size > latest.size)
    chain.report(`Inserted: no checkpoint covers ${recordRange(latest.size + 1, chain.tree.size)}.`);
  const treesAgree =
    log?.tree === JSON.stringify(chain.tree) && log.pruned === JSON.stringify(new MerkleTree(pruned));
  if (chain.isIntact && chain.tree.size === latest?.size && !treesAgree)
    chain.report('The tree from which the log would go on is not that of its records.');

  const added = sql<{
    type: string;
    name: string;
  }>`SELECT type, name FROM sqlite_schema WHERE type IN ('trigger', 'view')`;
  for (const { type, name } of (await added.execute(db)).rows)
    chain.report(`Someone has added the ${type} ${name} to the database. It could drop or hide records.`);
  return chain.finish();
}

/** Verifies the audit in a state directory, as it is at one moment, whether or not a gateway is writing. */
export async function verifyDatabase(
  state: StateDirectory,
  options: VerifyOptions = {},
): Promise<Verification> {
  const path = existingDatabase(state);
  let db: Db | undefined;
  try {
    db = connect(path);
    return await db.transaction().execute((snapshot) => checkSnapshot(snapshot, state, options));
  } catch (error) {
    if (isObstacle(error))
      throw new HookgateError('unavailable', `Cannot read ${path}: ${explainTrouble(error, state)}`);
    if (systemCodeOf(error) !== 'ERR_SQLITE_ERROR' && !isDamage(error)) throw error;
    return unreadable([`The database cannot be read: ${messageOf(error)}.`]);
  } finally {
    await db?.destroy();
  }
}
