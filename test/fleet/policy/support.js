import { encodeKey, newPolicyKey } from '../../../src/fleet/policy/keys.js';
import { signNote } from '../../../src/fleet/policy/notes.js';
import { signBundle } from '../../../src/fleet/policy/signatures.js';
import { RELEASE_FILE } from '../../../src/fleet/policy/store.js';
import { digestOf } from '../../../src/fleet/protocol.js';
import { packBundle } from '../../../src/policy/bundle.js';
import { judgeWith } from '../../policy/support.js';

export const KEY = newPolicyKey();
export const NO_ACME = 'commands: [{name: no_acme, program: acme, reason: r}]\n';

export const enrolmentAt = (hub) => ({
  hub,
  token: 'machine-token',
  fleetId: 'fleet-1',
  machineId: 'machine-1',
  ring: 'all',
  policyKey: encodeKey(KEY),
});

/** A release of this policy.yaml as a hub serves it. `pack` makes the archive, and `terms` go into the note. */
export async function releaseOf(
  settings,
  { key = KEY, pack = (plain) => signBundle(plain, key), ...terms } = {},
) {
  const { policy } = await judgeWith(settings);
  const archive = await pack(await packBundle(policy.bundle));
  const note = { v: 1, fleetId: 'fleet-1', serial: 1, ring: 'all', revision: policy.revision, ...terms };
  return {
    note: await signNote({ ...note, digest: digestOf(archive) }, key),
    bundle: archive.toString('base64'),
  };
}

/** The state of a machine that holds this release of the fleet whose hub is at `hub`. */
export async function enrolledState(settings, hub) {
  return {
    'enrolment.json': JSON.stringify({ v: 1, ...enrolmentAt(hub) }),
    [RELEASE_FILE]: JSON.stringify({ v: 1, fleetId: 'fleet-1', release: await releaseOf(settings) }),
  };
}
