// oxlint-disable vitest/no-conditional-expect -- What must hold depends on how the input was taken.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseCheckpoint, Verifier } from '../../src/audit/checkpoint.js';
import { readableRecords } from '../../src/audit/salvage.js';
import { verifierIn, verifyDatabase } from '../../src/audit/verify/database.js';
import { verifyExport } from '../../src/audit/verify/file.js';
import { HookgateError } from '../../src/errors.js';
import { numbered, scratchAudit, tamper } from '../audit/support.js';
import { editedBytes, editedJson, editedText, expectAlways, RAW_ERROR } from './support.js';

/** A log whose first two records were pruned. */
async function signedLog() {
  const { state, log } = await scratchAudit(
    numbered(8, (seq) => ({ time: `202${seq}-01-01T00:00:00.000Z` })),
  );
  await log.prune('2022-06-01T00:00:00.000Z');
  const { logId, checkpoint: note } = await log.head();
  await log.close();
  const lines = [...readableRecords(state.file('audit.db'))];
  expect(lines).toHaveLength(7);
  const verifier = verifierIn(state, logId);
  return { state, note, lines, verifier, options: { verifier, checkpoints: [parseCheckpoint(note)] } };
}

function expectVerdict({ intact, problems }, isUnchanged) {
  expect(problems.join()).not.toMatch(RAW_ERROR);
  if (intact) expect(isUnchanged()).toBe(true);
}

test('an altered checkpoint is not accepted', () =>
  expectAlways(2000, async () => {
    const { note, verifier, options } = await signedLog();
    const { origin, size, root } = options.checkpoints[0];
    return [
      editedText(fc.constant(note)),
      (text) => {
        const read = parseCheckpoint(text);
        if (read && verifier.hasSigned(read)) expect(read).toMatchObject({ origin, size, root });
      },
    ];
  }));

test('an altered public key is not accepted', () =>
  expectAlways(1000, async () => {
    const { verifier } = await signedLog();
    return [
      editedText(fc.constant(verifier.text), fc.constantFrom('', 'A', '/', '+', '=', '0', ' ', '\n', '\0')),
      (text) => {
        if (text.trim() !== verifier.text) expect(() => Verifier.parse(text)).toThrow(HookgateError);
      },
    ];
  }));

/** The place of one of `lines`, and what stands there instead. */
const editedLine = (lines) =>
  fc.oneof(
    ...lines.map((line, at) =>
      fc.tuple(fc.constant(at), fc.oneof(editedJson([JSON.parse(line)]), editedText(fc.constant(line)))),
    ),
  );

test('an altered export does not verify', () =>
  expectAlways(500, async () => {
    const { state, lines, options } = await signedLog();
    const file = state.file('export.jsonl');
    const verify = (text) => (writeFileSync(file, text), verifyExport(file, options));
    expect((await verify(lines.join('\n'))).intact).toBe(true);
    return [
      editedLine(lines),
      async ([at, line]) =>
        expectVerdict(await verify(lines.with(at, line).join('\n')), () => line.trim() === lines[at]),
    ];
  }));

/** The driver keeps a closed database's files open until its statements are collected. */
const MOST_DATABASES = 1000;

test('a database with an altered row or page does not verify, and can be salvaged', () =>
  expectAlways(
    60,
    async () => {
      const { state, lines, options } = await signedLog();
      const path = state.file('audit.db');
      const bytes = readFileSync(path);
      expect((await verifyDatabase(state, options)).intact).toBe(true);
      // Most of a page is empty, so the changes go to its two ends.
      const ends = fc
        .tuple(fc.nat(bytes.length / 8192 - 1), fc.constantFrom([0, 120], [7400, 8192]))
        .chain(([page, [from, to]]) =>
          fc.tuple(
            fc.constant(page * 8192 + from),
            editedBytes(bytes.subarray(page * 8192 + from, page * 8192 + to)),
          ),
        );
      return [
        fc.oneof(editedLine(lines), ends),
        async ([at, change]) => {
          for (const suffix of ['', '-wal', '-shm']) rmSync(path + suffix, { force: true });
          const copy = Buffer.from(bytes);
          if (typeof change !== 'string') change.copy(copy, at);
          writeFileSync(path, copy);
          if (typeof change === 'string')
            tamper(state, (database) =>
              database.prepare('UPDATE records SET body = ? WHERE seq = ?').run(change, at + 3),
            );
          const salvaged = [...readableRecords(path)];
          await verifyDatabase(state, options).then(
            (result) => expectVerdict(result, () => salvaged.join() === lines.join()),
            (error) => expect(error.message).toMatch(/newer Hookgate|older format/),
          );
        },
      ];
    },
    MOST_DATABASES,
  ));
