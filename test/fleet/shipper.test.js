import { createPublicKey } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { HookgateError } from '../../src/errors.js';
import { arrivalOf } from '../../src/fleet/hub/arrival.js';
import { follow, newBranch } from '../../src/fleet/hub/branch.js';
import { outlineOf } from '../../src/fleet/hub/outline.js';
import { shipmentSchema } from '../../src/fleet/protocol.js';
import { MAX_RECORD_BYTES } from '../../src/fleet/protocol.js';
import { Shipper } from '../../src/fleet/sidecar/shipper.js';
import { decision, numbered, scratchAudit } from '../audit/support.js';

/** The hub's own checks, with its records in memory, behind a proxy that passes `limit` bytes. */
function hubFor({ state }, limit = Infinity) {
  const key = createPublicKey(state.read('audit.key')).export({ type: 'spki', format: 'der' });
  const machine = { id: 'm', audit_key: key.toString('base64url') };
  const hub = { branch: newBranch(), bodies: [], alerts: [], sizes: [] };
  hub.send = async (shipment) => {
    const size = Buffer.byteLength(JSON.stringify(shipment));
    if (size > limit) throw new HookgateError('too_large', 'too large');
    hub.sizes.push(size);
    const arrival = arrivalOf(machine, shipmentSchema.parse(shipment));
    const { branch, problems } = follow(hub.branch, arrival, new Set(hub.bodies));
    hub.alerts.push(...problems.values());
    const fresh = arrival.records.filter(({ seq }) => seq > hub.branch.held && seq <= branch.held);
    hub.bodies.push(...fresh.filter(({ isValid }) => isValid).map(({ body }) => body));
    hub.branch = branch;
    return { branch: 0, after: branch.held };
  };
  return hub;
}

const shipperOf = (log, send, saved = { cursor: { branch: 0, after: 0 } }) =>
  new Shipper({ log, send, cursor: saved.cursor, save: async (cursor) => void (saved.cursor = cursor) });

async function bodiesOf(log) {
  const bodies = [];
  for await (const batch of log.batches()) bodies.push(...batch.map(({ body }) => body));
  return bodies;
}

test('whatever is lost on the way, and whenever the sidecar restarts, the hub ends with each record once', async () => {
  const audit = await scratchAudit();
  const step = fc.record({
    text: fc.string({ unit: 'binary' }),
    added: fc.constantFrom(0, 1, 3, 260),
    fate: fc.constantFrom('answered', 'request lost', 'reply lost', 'restart', 'cursor lost', 'hub restored'),
  });
  const property = fc.asyncProperty(fc.array(step, { maxLength: 5 }), async (steps) => {
    const [hub, saved] = [hubFor(audit), { cursor: { branch: 0, after: 0 } }];
    let fate;
    const send = async (shipment) => {
      const reply = fate !== 'request lost' && (await hub.send(shipment));
      if (fate.endsWith('t lost') || fate === 'reply lost') throw new Error('lost');
      return reply;
    };
    let shipper = shipperOf(audit.log, send, saved);
    for (const { text, added, ...next } of [...steps, { added: 0, fate: 'answered' }]) {
      ({ fate } = next);
      await audit.append(numbered(added, () => ({ args: { [text]: text, '\ud800': 1, '\ud801': 2 } })));
      if (fate === 'cursor lost') saved.cursor = { branch: 0, after: 0 };
      if (fate === 'cursor lost' || fate === 'restart') shipper = shipperOf(audit.log, send, saved);
      if (fate === 'hub restored') Object.assign(hub, { branch: newBranch(), bodies: [] });
      await shipper.ship().catch((error) => (error.message === 'lost' ? undefined : Promise.reject(error)));
    }
    expect(hub.bodies).toEqual(await bodiesOf(audit.log));
    expect([hub.alerts, shipper.backlog, hub.branch.verified?.size ?? 0]).toEqual([[], 0, audit.log.size]);
  });
  await fc.assert(property, { seed: 8, numRuns: 12 });
});

test('shipments stay under 1 MiB, however their records are escaped', async () => {
  const audit = await scratchAudit(numbered(60, () => ({ message: '"é'.repeat(20_000) })));
  const hub = hubFor(audit);
  await shipperOf(audit.log, hub.send).ship();
  expect(hub.bodies).toHaveLength(60);
  expect(Math.max(...hub.sizes)).toBeLessThan(2 ** 20);
});

test.each([
  ['for any hub', MAX_RECORD_BYTES, Infinity],
  ['for a proxy', 60_000, 50_000],
])('a record that is too large %s is reported, and holds up no other', async (_name, size, limit) => {
  const usual = numbered(20, () => ({ message: 'x'.repeat(10_000) }));
  const audit = await scratchAudit([...usual, decision({ message: 'x'.repeat(size) }), ...usual]);
  const hub = hubFor(audit, limit);
  await shipperOf(audit.log, hub.send).ship();
  expect(hub.bodies).toEqual((await bodiesOf(audit.log)).toSpliced(20, 1));
  expect(hub.alerts).toEqual([expect.stringContaining('Record 21 was too large')]);
  expect(hub.branch.verified.size).toBe(41);
});

test('a log that was pruned before it was enrolled is taken up where it starts', async () => {
  const audit = await scratchAudit(
    numbered(20, (n) => (n <= 13 ? { time: '2020-01-01T00:00:00.000Z' } : {})),
  );
  expect(await audit.log.prune('2021')).toBe(13);
  const hub = hubFor(audit);
  await shipperOf(audit.log, hub.send).ship();
  expect([hub.bodies, hub.alerts, hub.branch.verified.size]).toEqual([await bodiesOf(audit.log), [], 21]);
});

test("the outline of a JSON object counts its members and levels, and nothing in a string's text", () => {
  const depthOf = (value) =>
    typeof value === 'object' && value ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;
  const text = fc.string({ unit: fc.constantFrom(...'\\":{[]}a'.split('')) });
  const property = fc.property(fc.dictionary(text, fc.oneof(text, fc.jsonValue())), (object) => {
    const expected = { members: Object.keys(object).length, depth: depthOf(object) };
    expect(outlineOf(JSON.stringify(object))).toEqual(expected);
  });
  fc.assert(property, { seed: 8, numRuns: 500 });
  expect(outlineOf('{"a":1,"\\u0061":{"b":2}}').members).toBe(2);
});
