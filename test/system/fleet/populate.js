import { generateKeyPairSync } from 'node:crypto';
import { SignJWT } from 'jose';
import { digestOf, PATHS, RELEASE_NOTE_TYPE } from '../../../src/fleet/protocol.js';
import {
  DEFAULT_BUNDLE_FILE,
  packBundle,
  readBundle,
  revisionOf,
  unpackBundle,
} from '../../../src/policy/bundle.js';
import { query } from './postgres.js';

export const HOSTILE = '<img src=x onerror=alert(1)>\u202e';

export const decision = (subject, more) => ({
  kind: 'decision',
  effect: 'pass',
  hook: 'tool.execute.before',
  host: 'codex',
  user: 'dev',
  taskId: 'shared-session',
  tool: 'shell',
  policyRevision: 'local-1',
  subject,
  ...more,
});

export const heartbeat = (hub, machine, more) =>
  hub.ok(
    PATHS.heartbeat,
    {
      version: '0.1.0',
      platform: 'linux',
      hosts: [{ name: 'codex', status: 'enforcing', problems: [] }],
      auditOnly: false,
      backlog: 0,
      ...more,
    },
    machine.token,
  );

/** Releases the default pack, with one exception, to all. */
async function release(hub) {
  const bundle = await readBundle(DEFAULT_BUNDLE_FILE);
  const exception = {
    rule: 'publish_package',
    owner: 'release-team',
    reason: 'CI',
    expires: '2099-01-01',
    user: 'ci',
  };
  bundle.data.hookgate.settings.exceptions = [exception];
  const archive = await packBundle(bundle);
  const revision = revisionOf(await unpackBundle(archive));
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const { fleetId } = await hub.ok(PATHS.fleet);
  const claims = {
    v: 1,
    fleetId,
    serial: 1,
    ring: 'all',
    revision,
    digest: digestOf(archive),
    comment: 'The first',
  };
  await hub.ok(PATHS.releases, {
    policyKey: publicKey.export({ type: 'spki', format: 'der' }).toString('base64url'),
    note: await new SignJWT(claims)
      .setProtectedHeader({ alg: 'ES256', typ: RELEASE_NOTE_TYPE })
      .sign(privateKey),
    bundle: archive.toString('base64'),
  });
  return { serial: 1, revision };
}

/** A release, and a machine with each mark. `hostile` is unhooked, and `restored` has an alert. */
export async function populate(hub) {
  const current = await release(hub);
  const reports = {
    well: {},
    silent: {},
    stale: { release: undefined, backlog: 7, refusal: { reason: 'The bundle is altered' } },
    hostile: {
      hosts: [{ name: HOSTILE, status: 'failing', problems: [{ level: 'error', problem: HOSTILE }] }],
    },
    restored: {},
  };
  const machines = {};
  for (const [name, report] of Object.entries(reports)) {
    const machine = (machines[name] = await hub.enrol(name === 'hostile' ? HOSTILE : name));
    const findings = [{ rule: 'no_force_push', effect: 'deny', reason: 'It rewrites history' }];
    machine.append([
      decision(`ls ${name}`, { callKey: `${name}-1`, fleetRevision: current.revision }),
      decision(`git push -f ${name}`, {
        callKey: `${name}-2`,
        fleetRevision: current.revision,
        effect: 'deny',
        findings,
      }),
    ]);
    await hub.ship(machine);
    await heartbeat(hub, machine, { release: current, ...report });
  }
  await hub.ship((machines.restored = machines.restored.copy(1).append([decision('pwd')])));
  await query(
    hub.database,
    "UPDATE machines SET last_contact = now() - interval '1 hour' WHERE name = 'silent'",
  );
  return { machines, release: current };
}
