import { messageOf } from '../../errors.js';
import { unpackBundle } from '../../policy/bundle.js';
import { createJudge } from '../../policy/judge.js';
import { startBundle } from '../../policy/load.js';
import type { Policy } from '../../policy/policy.js';
import { digestOf, type ReleaseNote, type ServedRelease } from '../protocol.js';
import type { Enrolment } from '../sidecar/enrolment.js';
import { decodeKey } from './keys.js';
import { verifyNote } from './notes.js';
import { Refusal, type RefusalKind } from './refusal.js';
import { verifyBundle } from './signatures.js';

/** Whom a machine takes releases from. */
export interface Trust {
  fleetId: string;
  policyKey: string;
}

export interface OpenRelease {
  served: ServedRelease;
  note: ReleaseNote;
  policy: Policy;
}

const refuseAs = (kind: RefusalKind, what: string, serial?: number) => (error: unknown) => {
  throw new Refusal(kind, `${what}: ${messageOf(error)}`, serial);
};

async function noteOf(served: ServedRelease, { fleetId, policyKey }: Trust): Promise<ReleaseNote> {
  const note = await verifyNote(served.note, decodeKey(policyKey)).catch(
    refuseAs('signature', 'The release cannot be trusted'),
  );
  if (note.fleetId !== fleetId) throw new Refusal('other_fleet', 'The release was signed for another fleet');
  return note;
}

async function policyOf(
  served: ServedRelease,
  { serial, digest }: ReleaseNote,
  trust: Trust,
): Promise<Policy> {
  const archive = Buffer.from(served.bundle, 'base64');
  // First, so that nothing which the key's owner has not named is ever unpacked.
  if (digestOf(archive) !== digest)
    throw new Refusal('altered', `The bundle is not the one that release ${serial} was signed for`, serial);
  await verifyBundle(archive, decodeKey(trust.policyKey)).catch(
    refuseAs('signature', `The bundle of release ${serial} cannot be trusted`, serial),
  );
  return unpackBundle(archive)
    .then(startBundle)
    .catch(refuseAs('load', `Release ${serial} does not load`, serial));
}

/** Throws if a policy fails on the plainest call, and so would lock a whole fleet out. */
export async function tryOut(policy: Policy): Promise<void> {
  const judge = await createJudge({ policy: { current: policy } });
  const home = '/home/dev';
  await judge.action(
    { tool: 'shell', command: 'true' },
    { host: 'test', user: 'dev', userProven: false, home, cwd: home },
  );
}

/** Verifies a release that was accepted before. Its ring is not checked: the machine may have moved since. */
export async function reopenRelease(served: ServedRelease, trust: Trust): Promise<OpenRelease> {
  const note = await noteOf(served, trust);
  return { served, note, policy: await policyOf(served, note, trust) };
}

/** Verifies a release that the hub offers in place of `held`. Throws a `Refusal`. */
export async function acceptRelease(
  served: ServedRelease,
  machine: Trust & Pick<Enrolment, 'ring'>,
  held?: OpenRelease,
): Promise<OpenRelease> {
  if (held?.served.note === served.note && held.served.bundle === served.bundle) return held;
  const note = await noteOf(served, machine);
  const { serial, ring } = note;
  if (ring !== 'all' && ring !== machine.ring)
    throw new Refusal(
      'wrong_ring',
      `Release ${serial} is for the ${ring} ring, and this machine is not`,
      serial,
    );
  if (held && serial <= held.note.serial && served.note !== held.served.note)
    throw new Refusal(
      'older',
      `Release ${serial} is not newer than ${held.note.serial}, which is in force`,
      serial,
    );
  const policy = await policyOf(served, note, machine);
  await tryOut(policy).catch(refuseAs('load', `Release ${serial} fails on a trial call`, serial));
  return { served, note, policy };
}
