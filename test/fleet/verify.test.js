import fc from 'fast-check';
import { expect, test } from 'vitest';
import { canonicalJson } from '../../src/audit/canonical-json.js';
import * as checkpoints from '../../src/audit/checkpoint.js';
import * as merkle from '../../src/audit/merkle.js';
import { LogCheck } from '../../src/fleet/verify/log.js';
import { simulatedMachines } from '../system/fleet/simulated.js';

const Machine = simulatedMachines({ ...checkpoints, ...merkle, canonicalJson });
const SEEDED = { seed: 8, numRuns: 150 };

const calls = (count, subject = 'ls') => Array.from({ length: count }, () => ({ kind: 'decision', subject }));
const branchOf = ({ tree, leaf, signer }, more) => ({
  held: tree.size,
  lastLeaf: leaf,
  checkpoint: signer.sign(tree.size, tree.root()),
  ...more,
});

function check(machine, rows = machine.records, branches = [branchOf(machine)]) {
  const log = new LogCheck({ logId: machine.logId, key: machine.signer.verifier.text, branches });
  for (const row of rows) log.add(row);
  return log.finish();
}

const CHANGES = {
  edit: (rows, at) => rows.with(at, { ...rows[at], body: rows[at].body.replace('decision', 'outcome') }),
  garble: (rows, at) => rows.with(at, { ...rows[at], body: 'null' }),
  remove: (rows, at) => rows.toSpliced(at, 1),
  dropStart: (rows, at) => rows.slice(at + 1),
  dropEnd: (rows, at) => rows.slice(0, at),
};

test('any change to the stored records is found, in a log of one history or of two', () => {
  const sizes = [
    fc.integer({ min: 1, max: 20 }),
    fc.nat(5),
    fc.nat(),
    fc.constantFrom(...Object.values(CHANGES)),
  ];
  fc.assert(
    fc.property(...sizes, (size, forked, at, change) => {
      const machine = new Machine('m').append(calls(size));
      const other = machine.copy(size - 1).append(calls(forked, 'pwd'));
      const rows = [...machine.records, ...other.records.slice(size - 1)];
      const branches = [machine, ...(forked ? [other] : [])].map((each) => branchOf(each));
      expect(check(machine, rows, branches)).toMatchObject({ problems: [], proven: rows.length });
      expect(check(machine, change(rows, at % rows.length), branches).problems).not.toEqual([]);
    }),
    SEEDED,
  );
});

test('a rewrite with whole links is found by its root, its signature, or its missing checkpoint', () => {
  const machine = new Machine('m').append(calls(6));
  const forged = machine.copy(2).append(calls(4, 'pwd'));
  const problemsWith = (checkpoint) =>
    check(machine, forged.records, [branchOf(forged, { checkpoint })]).problems.join();
  const stranger = new Machine('m', { logId: machine.logId }).signer;
  expect(problemsWith(branchOf(machine).checkpoint)).toMatch('do not have the root that the machine signed');
  expect(problemsWith(stranger.sign(6, forged.tree.root()))).toMatch("not signed with the machine's key");
  expect(problemsWith(undefined)).toMatch('The checkpoint that came with records 1 to 6 is gone');
});

test('records whose checkpoint is still ahead are unproven, and no fault', () => {
  const machine = new Machine('m').append(calls(9));
  const [first, second] = [machine.copy(3), machine.copy(5)];
  const branch = branchOf(second, {
    checkpoint: branchOf(first).checkpoint,
    awaited: branchOf(machine).checkpoint,
  });
  expect(check(machine, second.records, [branch])).toMatchObject({ problems: [], records: 5, proven: 3 });
});

test('records that were pruned before shipping, or too large to ship, are accounted for', () => {
  const machine = new Machine('m').append(calls(5));
  const details = { through: 5, subtrees: [...machine.tree.subtrees] };
  machine.append([...calls(3), { kind: 'event', event: 'audit.pruned', details }, ...calls(2)]);
  expect(check(machine, machine.records.slice(5))).toMatchObject({ problems: [], proven: 6, absent: 5 });
  expect(check(machine, machine.records.slice(6)).problems).toEqual(['Removed: records 1 to 6.']);

  const isLarge = ({ seq }) => [2, 3, 11].includes(seq);
  const withheld = machine.records
    .filter(isLarge)
    .map(({ seq, body }) => ({ seq, leaf: merkle.leafHash(body) }));
  const shipped = machine.records.filter((row) => !isLarge(row));
  const branch = branchOf(machine, { withheld });
  for (const branches of [[branch], [branch, { held: 0 }]])
    expect(check(machine, shipped, branches)).toMatchObject({ problems: [], proven: 8, absent: 3 });
});
