import { createHmac, createPublicKey, sign } from 'node:crypto';
import { hostname } from 'node:os';
import { SIGNING_KEY_FILE } from '../../audit/files.js';
import { ownUser } from '../../support/own-user.js';
import { HookgateError } from '../../errors.js';
import type { StateDirectory } from '../../state/directory.js';
import { tellHub, hubAddress } from '../hub-call.js';
import { encodeKey } from '../policy/keys.js';
import type { Trust } from '../policy/release.js';
import { loadRelease, RELEASE_FILE, storeRelease } from '../policy/store.js';
import { enrolmentChallenge, enrolReplySchema, parseInvite, PATHS, type EnrolRequest } from '../protocol.js';
import { readEnrolment, writeEnrolment, type Enrolment } from './enrolment.js';

export interface Invitation {
  hub: string;
  invite: string;
}

function read(state: StateDirectory, invitation: Invitation) {
  const [hub, { invite, policyKey }] = [hubAddress(invitation.hub.trim()), parseInvite(invitation.invite)];
  const auditKey = state.read(SIGNING_KEY_FILE);
  if (!auditKey) throw new HookgateError('unavailable', `${state.file(SIGNING_KEY_FILE)} is missing.`);
  // Derived, so that a repeat after a lost reply is the same request, and no hub is shown another's token.
  const token = `hookgate_machine_${createHmac('sha256', auditKey).update(`${hub} ${invite}`).digest('hex')}`;
  return { hub, invite, policyKey, auditKey, token };
}

export function hasAccepted(state: StateDirectory, invitation: Invitation): boolean {
  return readEnrolment(state)?.token === read(state, invitation).token;
}

/** Where the hub has a release and the machine has none, calls are refused until it is in force. */
async function prepareForPolicy(state: StateDirectory, trust: Trust, due?: number): Promise<void> {
  if (await loadRelease(state, trust).catch(() => undefined)) return;
  if (due === undefined) storeRelease(state, trust);
  else state.remove(RELEASE_FILE);
}

/** Registers the audit's key with the hub, and stores the enrolment. A pinned key and a fleet are never replaced. */
export async function join(
  state: StateDirectory,
  invitation: Invitation,
  signal?: AbortSignal,
): Promise<Enrolment> {
  const { hub, invite, policyKey, auditKey, token } = read(state, invitation);
  const before = readEnrolment(state);
  if (policyKey && before?.policyKey && policyKey !== before.policyKey)
    throw new HookgateError(
      'conflict',
      `This invite has another policy key than the one that was pinned for ${before.hub}. ` +
        'If you mean to change it, run `hookgate unenroll` first.',
    );

  const body: EnrolRequest = {
    token,
    auditKey: encodeKey(createPublicKey(auditKey)),
    proof: sign(null, enrolmentChallenge(token), auditKey).toString('base64url'),
    name: hostname(),
    user: ownUser(),
    fleetId: before?.fleetId,
  };
  const { due, ...reply } = await tellHub(
    { hub, token: invite },
    PATHS.enrol,
    body,
    enrolReplySchema,
    signal,
  );
  if (before && reply.fleetId !== before.fleetId)
    throw new HookgateError(
      'conflict',
      `${hub} is the hub of another fleet. Run \`hookgate unenroll\` first.`,
    );

  const enrolment = { hub, token, ...reply, policyKey: before?.policyKey ?? policyKey };
  if (policyKey && !before?.policyKey)
    await prepareForPolicy(state, { fleetId: reply.fleetId, policyKey }, due);
  writeEnrolment(state, enrolment);
  return enrolment;
}
