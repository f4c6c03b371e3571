import {
  closeSync,
  existsSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect, test } from 'vitest';
import { openAuditReader } from '../../src/audit/reader.js';
import { numbered, scratchAudit, tamper } from '../audit/support.js';
import { startGateway } from '../support/gateway.js';
import { expectIntact, expectResumed, refusal, sha256Of, shell, verdict } from './support.js';

const PAGE = 8192;

function scribble(path, position, length) {
  const file = openSync(path, 'r+');
  writeSync(file, Buffer.alloc(length, 0xa5), 0, length, position);
  closeSync(file);
}

/** Where the last copy of a record lies. An earlier one is left over from before its page was split. */
const pageOf = (path, seq) => Math.floor(readFileSync(path).lastIndexOf(`"echo ${seq}"`) / PAGE) * PAGE;

async function closedAudit() {
  const audit = await scratchAudit(numbered(300));
  await audit.log.close();
  return { ...audit, path: audit.state.file('audit.db') };
}

test('a locked database refuses calls and withholds results until the lock is gone', async () => {
  const gateway = await startGateway();
  const other = new DatabaseSync(join(gateway.state, 'audit.db'));
  other.exec('BEGIN IMMEDIATE');
  expect(await verdict(gateway)).toMatchObject(refusal(/database is locked.*Close the other program/));
  const after = await gateway.post('/v1/calls/after', shell('ls', { result: 'a.txt' }));
  expect(after.body).toMatchObject({ withheld: true, result: expect.not.stringContaining('a.txt') });
  expect(await gateway.get('/readyz')).toMatchObject({ status: 503, body: { code: 'unavailable' } });
  expect(await gateway.metrics()).toMatch(/^hookgate_audit_write_failures_total [1-9]/m);
  other.close();
  expect(await expectResumed(gateway)).toMatchObject({
    cause: expect.stringContaining('locked'),
    unwritten: 3,
  });
});

test('a lock stops the start, and is not taken for damage', async () => {
  const { machine, path, hookgate } = await closedAudit();
  const other = new DatabaseSync(path);
  other.exec('PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE');
  await expect(startGateway({ machine })).rejects.toThrow(/locked. Close the other program/);
  expect(await hookgate('recover')).toMatchObject({ code: 2, stderr: expect.stringContaining('locked') });
  other.close();
  expect(await hookgate('recover')).toMatchObject({ code: 2, stderr: expect.stringContaining('intact') });
});

test.each([
  ['a ruined header', ({ path }) => scribble(path, 0, 100)],
  ['ruined pages', ({ path }) => scribble(path, PAGE, 3 * PAGE)],
  ['a file cut short', ({ path }) => truncateSync(path, 5 * PAGE)],
  ['an emptied file', ({ path }) => truncateSync(path, 0)],
  ['an added record', ({ state }) => tamper(state, "INSERT INTO records VALUES (301, '{}')")],
])(
  '%s stops the start and is left as it is; `audit recover` keeps it and records that',
  async (_, damage) => {
    const audit = await closedAudit();
    const { machine, path, hookgate } = audit;
    damage(audit);
    const sha256 = sha256Of(path);
    await expect(startGateway({ machine })).rejects.toThrow(/Cannot open the audit.*hookgate audit recover/);

    expect(await hookgate('recover')).toMatchObject({ code: 0, stderr: '' });
    const gateway = await startGateway({ machine });
    expect((await verdict(gateway)).effect).toBe('pass');
    const [{ event, details }] = await gateway.records();
    expect(event).toBe('audit.recovered');
    expect(details.problems).not.toEqual([]);
    expect(details.files[0]).toMatchObject({ name: 'audit.db', sha256 });
    expect(sha256Of(join(details.evidence, 'audit.db'))).toBe(sha256);
    await expectIntact(gateway);
  },
);

test.each([
  [
    'a removed record',
    ({ state }) => tamper(state, 'PRAGMA secure_delete = ON; DELETE FROM records WHERE seq = 7'),
  ],
  ['a ruined page', ({ path }) => scribble(path, pageOf(path, 150), PAGE)],
  [
    'ruined first and last pages',
    ({ path }) => [1, 300].map((seq) => scribble(path, pageOf(path, seq), PAGE)),
  ],
  ['a file cut short', ({ path }) => truncateSync(path, pageOf(path, 200))],
])('after %s, every record that is left is salvaged', async (_, damage) => {
  const audit = await closedAudit();
  const lines = (await audit.hookgate('export')).stdout.trimEnd().split('\n');
  damage(audit);
  // The first pages hold only stale copies.
  const bytes = readFileSync(audit.path).subarray(3 * PAGE);
  const left = lines.filter((line) => bytes.includes(line));
  expect(left.length).toBeGreaterThan(150);
  expect(left.length).toBeLessThan(300);
  const { stdout } = await audit.hookgate('recover');
  expect(stdout).toContain(`read: ${left.length} records`);
  const [, evidence] = /kept in (\S+)\. /.exec(stdout);
  expect(readFileSync(join(evidence, 'salvaged.jsonl'), 'utf8')).toBe(`${left.join('\n')}\n`);
});

test('verifying ends on a page whose rows are out of order, and on fields of the wrong type', async () => {
  const { path, state, hookgate } = await closedAudit();
  tamper(
    state,
    `UPDATE records SET body = json_set(body, '$.findings', json('[null]'), '$.input', json('{"files":[null],"network":1}'), '$.logId', json('{"toString":1}')) WHERE seq = 1`,
  );
  expect(await hookgate('verify')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('Edited: record 1'),
  });

  // The last pointer of the last page now leads to that page's first row.
  const [bytes, page] = [readFileSync(path), pageOf(path, 300)];
  const pointers = page + 8;
  bytes.copy(bytes, pointers + 2 * (bytes.readUInt16BE(page + 3) - 1), pointers, pointers + 2);
  writeFileSync(path, bytes);
  expect(await hookgate('verify')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('out of order'),
  });
});

test('commands that read a damaged log name the way back', async () => {
  const { path, hookgate } = await closedAudit();
  scribble(path, pageOf(path, 300), PAGE);
  for (const command of ['list', 'export', 'checkpoint'])
    expect(await hookgate(command)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^hookgate: .*malformed.*hookgate audit recover.*\n$/),
    });
});

test('a ruined signing key stops the start, and is set aside with the log', async () => {
  const { machine, state, hookgate } = await closedAudit();
  scribble(state.file('audit.key'), 30, 20);
  await expect(startGateway({ machine })).rejects.toThrow(/audit\.key is not.*hookgate audit recover/);
  expect(await hookgate('verify')).toMatchObject({ code: 1, stdout: expect.stringContaining('audit.key') });
  const [, evidence] = /kept in (\S+)\. [^]*300 records/.exec((await hookgate('recover')).stdout);
  expect(readdirSync(evidence)).toContain('audit.key');
  await expectIntact(machine);
});

test('damage under a running gateway refuses the next call', async () => {
  const { machine, path, hookgate } = await closedAudit();
  const gateway = await startGateway({ machine });
  expect((await verdict(gateway)).effect).toBe('pass');
  scribble(path, PAGE, statSync(path).size - PAGE);
  for (const command of ['ls', 'pwd'])
    expect(await verdict(gateway, command)).toMatchObject(refusal(/hookgate audit recover/));
  expect((await hookgate('recover')).stderr).toContain('already running');
  await gateway.stop();
  expect((await hookgate('recover')).code).toBe(0);
  await expectIntact(machine);
});

test('a database that is removed refuses calls, and its write-ahead log is never thrown away', async () => {
  const gateway = await startGateway();
  const path = join(gateway.state, 'audit.db');
  rmSync(path);
  expect(await verdict(gateway)).toMatchObject(refusal(/removed or replaced/));
  await gateway.stop('SIGKILL');
  const sha256 = sha256Of(`${path}-wal`);
  await expect(startGateway({ machine: gateway.machine })).rejects.toThrow(/only its write-ahead log/);
  expect(existsSync(path)).toBe(false);
  await gateway.hookgate('audit', 'recover');
  const evidence = readdirSync(gateway.state).find((name) => name.startsWith('damaged-'));
  expect(sha256Of(join(gateway.state, evidence, 'audit.db-wal'))).toBe(sha256);
  await expectIntact(gateway);
});

test('list, export and the summary end when one damaged number puts a record far beyond the rest', async () => {
  const { state, hookgate } = await closedAudit();
  tamper(state, 'UPDATE records SET seq = 1e15 WHERE seq = 150');
  const exported = await hookgate('export');
  expect(exported.stdout.trimEnd().split('\n')).toHaveLength(300);
  expect((await hookgate('list', '--json', '--limit', '3')).stdout.trimEnd().split('\n')).toHaveLength(3);
  expect((await hookgate('list', '--host', 'none')).stderr).toContain('No record matches');
  const reader = await openAuditReader(state);
  await expect(reader.summary({ start: 0, width: 2 ** 42, count: 1 })).resolves.toHaveProperty('verdicts');
  await reader.close();
  expect((await hookgate('verify')).code).toBe(1);
});

test('an export from pages that are out of order ends, and says that it is not whole', async () => {
  const { path, hookgate } = await closedAudit();
  const file = readFileSync(path);
  const [early, late] = [100, 300].map((seq) => pageOf(path, seq));
  const swapped = Buffer.from(file);
  file.copy(swapped, early, late, late + PAGE);
  file.copy(swapped, late, early, early + PAGE);
  writeFileSync(path, swapped);
  expect(await hookgate('export')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('audit verify'),
  });
});
