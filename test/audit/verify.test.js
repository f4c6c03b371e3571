import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { canonicalJson } from '../../src/audit/canonical-json.js';
import { generateSigningKey, parseCheckpoint, Signer } from '../../src/audit/checkpoint.js';
import { leafHash, MerkleTree } from '../../src/audit/merkle.js';
import { verifyDatabase } from '../../src/audit/verify/database.js';
import { verifyExport } from '../../src/audit/verify/file.js';
import { StateDirectory } from '../../src/state/directory.js';
import { scratchMachine } from '../support/cli.js';
import { scratchDirectory } from '../support/scratch.js';
import { decision, numbered, scratchAudit, tamper } from './support.js';

async function closedAudit(count = 1100) {
  const audit = await scratchAudit(numbered(count));
  const checkpoint = parseCheckpoint((await audit.log.head()).checkpoint);
  await audit.log.close();
  return { ...audit, checkpoint };
}

let intactFiles;

async function copyOfIntactAudit() {
  if (!intactFiles) {
    const { state } = await closedAudit();
    intactFiles = Object.fromEntries(
      ['audit.db', 'audit.key'].map((name) => [name, readFileSync(state.file(name))]),
    );
  }
  return new StateDirectory(scratchDirectory(intactFiles));
}

/** Edits a record and mends every link after it, as someone who has read this code would. */
const relinkFrom = (from) => (database) => {
  let prev;
  for (const { seq, body } of database.prepare('SELECT * FROM records WHERE seq >= ?').all(from)) {
    const forged = canonicalJson({ ...JSON.parse(body), ...(prev ? { prev } : { subject: 'true' }) });
    database.prepare('UPDATE records SET body = ? WHERE seq = ?').run(forged, seq);
    prev = leafHash(forged);
  }
};

function appendForged(database) {
  const { body } = database.prepare('SELECT body FROM records WHERE seq = 1100').get();
  const forged = canonicalJson({ ...JSON.parse(body), seq: 1101, prev: leafHash(body) });
  database.prepare('INSERT INTO records VALUES (1101, ?)').run(forged);
}

const edit = (seq) => `UPDATE records SET body = replace(body, 'pass', 'deny') WHERE seq = ${seq}`;

describe('in the state directory', () => {
  test('an untouched log is intact', async () => {
    expect(await verifyDatabase(await copyOfIntactAudit())).toMatchObject({ intact: true, records: 1100 });
  });

  test.each([
    ['an edit', edit(40), /Edited: record 40 /],
    ['an edit of the newest record', edit(1100), /Edited or rewritten: record 1100/],
    ['an edit with the links mended', relinkFrom(1050), /Edited or rewritten/],
    ['a record that is no longer JSON', "UPDATE records SET body = '{' WHERE seq = 9", /place of record 9 /],
    ['a removal', 'DELETE FROM records WHERE seq BETWEEN 40 AND 42', /Removed or moved: records 40 to 42/],
    ['a removal of the oldest', 'DELETE FROM records WHERE seq < 3', /Removed or moved: records 1 to 2/],
    ['a removal of the newest', 'DELETE FROM records WHERE seq > 1097', /^Cut short.* records 1098 to 1100/],
    ['a removal of everything', 'DELETE FROM records', /Cut short.* records 1 to 1100/],
    [
      'an insertion at the start',
      'INSERT INTO records SELECT 0, body FROM records WHERE seq = 5',
      /record 5 is stored as record 0/,
    ],
    ['an insertion at the end', appendForged, /Inserted: no checkpoint covers record 1101/],
    [
      'a swap',
      'UPDATE records SET seq = -seq WHERE seq IN (7, 8); UPDATE records SET seq = 15 + seq WHERE seq < 0',
      /record 8 is stored as record 7/,
    ],
    [
      'a changed index',
      "UPDATE search_index SET terms = CAST(replace(CAST(terms AS TEXT), 'u1', 'u2') AS BLOB) WHERE field = 'user'",
      /index of records 1 to 1024 does not match them in: user/,
    ],
    [
      'a changed time index',
      "UPDATE search_index SET terms = CAST('1 1' AS BLOB) WHERE field = 'time'",
      /in: time/,
    ],
    [
      'an index over the newest records',
      "INSERT INTO search_index VALUES ('user', 1, x'')",
      /records 1025 to 2048/,
    ],
    [
      'an index over records to come',
      "INSERT INTO search_index VALUES ('user', 2, x'')",
      /records 2049 to 3072/,
    ],
    [
      'a changed checkpoint',
      "UPDATE log SET checkpoint = replace(checkpoint, '\n1100\n', '\n1099\n')",
      /signature/,
    ],
    ['a removed checkpoint', 'DELETE FROM log', /latest checkpoint is missing/],
    ['a changed frontier', `UPDATE log SET pruned = '{"size":3,"subtrees":[]}'`, /tree from which/],
    [
      'an edit behind a NUL',
      "UPDATE records SET body = body || char(0) || 'x' WHERE seq = 9",
      /Edited: record 9 /,
    ],
    [
      'a trigger that drops records',
      'CREATE TRIGGER quiet BEFORE INSERT ON records BEGIN SELECT RAISE(IGNORE); END',
      /trigger quiet/,
    ],
    ['a dropped table', 'DROP TABLE checkpoints', /cannot be read/],
  ])('%s is found', async (_name, change, problem) => {
    const state = await copyOfIntactAudit();
    tamper(state, change);
    const { intact, problems } = await verifyDatabase(state);
    expect(intact).toBe(false);
    expect(problems.join('\n')).toMatch(problem);
  });

  test('a log rolled back or rewritten with its own key is found only with a kept checkpoint', async () => {
    const { log, state, machine } = await scratchAudit(numbered(5));
    await log.close();
    const backup = readFileSync(state.file('audit.db'));
    const longer = await scratchAudit(numbered(5), machine);
    const checkpoint = parseCheckpoint((await longer.log.head()).checkpoint);
    await longer.log.close();

    writeFileSync(state.file('audit.db'), backup);
    expect((await verifyDatabase(state)).intact).toBe(true);
    expect((await verifyDatabase(state, { checkpoints: [checkpoint] })).problems).toEqual([
      expect.stringMatching(/Cut short.*6 to 10/),
    ]);
    await scratchAudit(numbered(9), machine);
    expect((await verifyDatabase(state)).intact).toBe(true);
    expect((await verifyDatabase(state, { checkpoints: [checkpoint] })).problems).toEqual([
      expect.stringMatching(/rewritten: record 10/),
    ]);
  });

  test('appending does not heal a log that was cut short, and a forged end is not signed', async () => {
    const cut = await closedAudit(5);
    tamper(cut.state, 'DELETE FROM records WHERE seq = 5');
    await scratchAudit([decision()], cut.machine);
    expect((await verifyDatabase(cut.state)).problems[0]).toBe('Removed or moved: record 5.');

    const forged = await closedAudit();
    tamper(forged.state, appendForged);
    await expect(scratchAudit([], forged.machine)).rejects.toThrow(/changed after its last checkpoint/);
  });

  test('the command exits 1 on damage, a file that is no database included', async () => {
    const { state, hookgate } = await closedAudit(3);
    expect(await hookgate('verify')).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/intact: 3 records/),
    });
    tamper(state, edit(2));
    expect(await hookgate('verify')).toMatchObject({ code: 1, stdout: expect.stringMatching(/record 2 /) });
    for (const name of ['audit.db-wal', 'audit.db-shm']) rmSync(state.file(name), { force: true });
    writeFileSync(state.file('audit.db'), 'x'.repeat(9000));
    expect(await hookgate('verify')).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/cannot be read/),
    });
  });
});

describe('in an export', () => {
  let original;

  async function exportOfNine() {
    const { log } = await scratchAudit(numbered(9, () => ({ message: 'line\u2028separator' })));
    const checkpoint = parseCheckpoint((await log.head()).checkpoint);
    const { value: records } = await log.batches().next();
    return { checkpoint, records };
  }

  async function exported() {
    const { checkpoint, records } = (original ??= await exportOfNine());
    const path = join(scratchDirectory(), 'export.jsonl');
    const check = (text) => (writeFileSync(path, text), verifyExport(path, { checkpoints: [checkpoint] }));
    return { lines: records.map(({ body }) => body), check };
  }

  test.each([
    ['an edit', (lines) => lines.with(3, lines[3].replace('pass', 'deny')), /Edited: record 4 /],
    ['an edit of the last line', (lines) => lines.with(8, lines[8].replace('pass', 'deny')), /record 9/],
    ['a removal', (lines) => lines.toSpliced(3, 1), /Removed or moved: record 4/],
    ['a removal of the first line', (lines) => lines.slice(1), /Removed or moved: record 1/],
    ['a cut', (lines) => lines.slice(0, 7), /Cut short.* records 8 to 9/],
    ['an empty file', () => [], /Cut short.* records 1 to 9/],
    ['an insertion', (lines) => lines.toSpliced(3, 0, lines[1]), /a record 2 follows record 3/],
    ['a swap', (lines) => lines.with(3, lines[4]).with(4, lines[3]), /moved: record 4/],
  ])('%s is found', async (_name, change, problem) => {
    const { lines, check } = await exported();
    expect((await check(change(lines).join('\n'))).problems[0]).toMatch(problem);
  });

  test('a removal of the oldest records that is dressed up as retention is found', async () => {
    const { lines, check } = await exported();
    const removed = new MerkleTree();
    for (const line of lines.slice(0, 4)) removed.append(leafHash(line));
    const excuse = canonicalJson({
      ...JSON.parse(lines[8]),
      seq: 10,
      prev: leafHash(lines[8]),
      kind: 'event',
      event: 'audit.pruned',
      details: { from: 1, through: 4, subtrees: removed.subtrees },
    });
    expect((await check([...lines.slice(4), excuse].join('\n'))).problems).toEqual([
      expect.stringMatching(/^Removed: records 1 to 4\. Record 10 says/),
    ]);
  });

  test('UTF-16 or another format gets one message that names the cause', async () => {
    const { lines, check } = await exported();
    for (const content of [Buffer.from(`\ufeff${lines.join('\r\n')}`, 'utf16le'), 'seq,time\r\n1,2\r\n'])
      expect(await check(content)).toMatchObject({
        intact: false,
        problems: [expect.stringMatching(/jsonl.*UTF-16/)],
      });
  });

  test('a byte order mark, CRLF and empty lines change nothing', async () => {
    const { lines, check } = await exported();
    expect(await check(`\ufeff${lines.join('\r\n\r\n')}\r\n`)).toMatchObject({
      intact: true,
      coveredThrough: 9,
    });
  });

  async function handedOver() {
    const audit = await scratchAudit(numbered(3));
    const auditor = scratchMachine();
    const file = (name) => join(auditor.project, name);
    writeFileSync(file('log'), (await audit.hookgate('export', '--save-checkpoint', file('note'))).stdout);
    const verify = (...args) => auditor.hookgate('audit', 'verify', 'log', '--checkpoint', 'note', ...args);
    return { ...audit, file, verify };
  }

  test('another machine verifies it, and says what it did not check', async () => {
    const { hookgate, append, file, verify } = await handedOver();
    expect((await hookgate('checkpoint')).stdout).toBe(readFileSync(file('note'), 'utf8'));
    await append(numbered(2));
    writeFileSync(file('log'), (await hookgate('export')).stdout);
    expect(await verify()).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/NOT covered .* records 4 to 5.*signer was not checked/s),
    });
    writeFileSync(file('newer'), (await hookgate('checkpoint')).stdout);
    expect((await verify('--checkpoint', 'newer')).stdout).toMatch(
      /of 3 records.\n.*of 5 records.\nThe signer/,
    );
    expect((await hookgate('verify', file('log'))).code).toBe(2);
  });

  test('--key pins the signer', async () => {
    const { hookgate, log, file, verify } = await handedOver();
    writeFileSync(file('key'), (await hookgate('key')).stdout);
    expect(await verify('--key', 'key')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('signer is the key'),
    });
    const stranger = new Signer((await log.head()).logId, generateSigningKey()).verifier.text;
    expect(await verify('--key', stranger)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('signature'),
    });
  });
});

test('retention records what it removed, keeps no trace of it, and leaves the rest verifiable', async () => {
  const old = numbered(2500, () => ({ time: '2020-01-01T00:00:00.000Z', user: 'long-gone' }));
  const { log, state, machine, append, hookgate } = await scratchAudit(old);
  const tooOld = parseCheckpoint((await log.head()).checkpoint);
  await append(numbered(2));
  await append([decision({ time: '2020-01-01T00:00:00.000Z' })]);
  const checkpoint = parseCheckpoint((await log.head()).checkpoint);

  expect(await log.prune('2021-01-01T00:00:00.000Z', 10)).toBe(10);
  expect(await log.prune('2021-01-01T00:00:00.000Z')).toBe(2490);
  expect((await log.query({ event: 'audit.pruned' })).records[0].details).toMatchObject({ through: 2500 });
  await append(numbered(2000));
  await log.close();
  expect(readFileSync(state.file('audit.db')).includes('long-gone')).toBe(false);

  const intact = { intact: true, prunedThrough: 2500 };
  expect(await verifyDatabase(state, { checkpoints: [checkpoint] })).toMatchObject(intact);
  const path = join(machine.root, 'export.jsonl');
  writeFileSync(path, (await hookgate('export')).stdout);
  const latest = parseCheckpoint((await hookgate('checkpoint')).stdout);
  expect(await verifyExport(path, { checkpoints: [checkpoint, latest] })).toMatchObject(intact);
  expect((await verifyExport(path, { checkpoints: [{ ...tooOld, size: 9 }] })).problems[0]).toMatch(
    /Use a newer one/,
  );

  tamper(state, 'DELETE FROM records WHERE seq = 2501');
  expect((await verifyDatabase(state)).intact).toBe(false);
});
