import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PATHS } from '../../../src/fleet/protocol.js';
import { scratchMachine } from '../../support/cli.js';
import { decision, HOSTILE, populate } from './populate.js';
import { query } from './postgres.js';
import { startHub, usePostgres } from './support.js';

const postgres = usePostgres();

test("a viewer's report covers the fleet, and finds what was changed in PostgreSQL", async () => {
  const hub = await startHub(await postgres.createDatabase());
  const { machines, release } = await populate(hub);
  const glass = { kind: 'event', event: 'break_glass.opened', details: { by: 'dev', reason: 'An outage' } };
  const gap = { kind: 'event', event: 'enforcement.gap', details: { gap: 'refused_call_ran' } };
  const old = Array.from({ length: 2100 }, () => decision('old', { time: '2020-01-01T00:00:00.000Z' }));
  await hub.ship(machines.well.append([...old, glass, gap]));

  const { token } = await hub.ok('/v1/fleet/tokens', { name: 'auditor' });
  const auditor = scratchMachine({ env: { HOOKGATE_HUB_TOKEN: token } });
  async function report(...source) {
    const { code, stdout } = await auditor.hookgate('report', '--since', '1d', '--json', ...source);
    return { code, ...JSON.parse(stdout) };
  }

  const made = await report('--hub', hub.url);
  expect(made).toMatchObject({
    code: 1,
    totals: { verdicts: 11, denied: 5 },
    exceptions: { inForce: { items: [{ owner: 'release-team', policy: 'fleet release 1' }] } },
    denials: { byRule: { items: [{ name: 'no_force_push', count: 5 }] } },
    gaps: {
      machines: { total: 4 },
      openAlerts: { items: [{ machine: 'restored', kind: 'rewritten' }] },
      enforcement: { total: 1 },
      breakGlass: { items: [{ machine: 'well', by: 'dev' }] },
    },
    verification: {
      problems: [expect.stringMatching('restored has an open alert')],
      proven: 2113,
      unproven: 0,
    },
  });
  expect(made.policyChanges.items.at(-1)).toMatchObject({ what: 'fleet.released', by: 'admin' });
  expect(made.coverage.items.find(({ machine }) => machine === 'well')).toMatchObject({
    hosts: [{ name: 'codex', count: 2 }],
    policies: [{ name: `fleet ${release.revision}, local local-1`, count: 2 }],
  });
  expect(made.verification.logs.items.find(({ machine }) => machine === 'well')).toMatchObject({
    key: machines.well.signer.verifier.text,
    checkpoints: [machines.well.shipment().checkpoint],
  });

  const [alert] = (await hub.ok(PATHS.fleet)).alerts;
  await hub.ok(`/v1/fleet/alerts/${alert.id}/acknowledge`, {});
  const page = join(auditor.root, 'pack.html');
  expect((await hub.account.hookgate('report', '--since', '1d', '-o', page)).code).toBe(0);
  expect(readFileSync(page, 'utf8')).toContain('The audit verifies.');
  expect(readFileSync(page, 'utf8')).not.toContain(HOSTILE.slice(0, 8));

  const change = (sql) => query(hub.database, sql);
  await change(
    `UPDATE records SET body = replace(body, '"deny"', '"pass"') WHERE body LIKE '%push -f stale%'`,
  );
  await change(
    `UPDATE records SET body = replace(body, 'admin', 'other') WHERE body LIKE '%fleet.released%'`,
  );
  await change(`DELETE FROM records WHERE body LIKE '%ls silent%'`);
  const { code, verification } = await report('--database', hub.database);
  expect(code).toBe(1);
  expect(verification.problems).toEqual([
    expect.stringMatching('of the hub: Edited'),
    expect.stringMatching('of silent: Removed: record 1'),
    expect.stringMatching('of stale: .* do not have the root that the machine signed'),
    expect.stringMatching('Removed from the hub'),
  ]);
});
