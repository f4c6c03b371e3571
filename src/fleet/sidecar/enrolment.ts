// Every start reads this file, enrolled or not, so it imports nothing that a gateway does not load anyway.
import * as z from 'zod';
import { HookgateError } from '../../errors.js';
import type { StateDirectory } from '../../state/directory.js';
import { parseJson } from './stored.js';

export const ENROLMENT_FILE = 'enrolment.json';
const VERSION = 1;

const enrolmentSchema = z.object({
  /** The hub's address, without a final slash. */
  hub: z.url(),
  /** This machine's bearer token. */
  token: z.string().min(1),
  fleetId: z.string().min(1),
  machineId: z.string().min(1),
  /** As the hub last gave it. */
  ring: z.enum(['canary', 'all']),
  /** The organisation's public key (SPKI as DER, in base64url), pinned from the invite. Without it: audit only. */
  policyKey: z.string().min(1).optional(),
  /** Set for a short-lived machine, which expires after this long without contact. */
  lifetimeSeconds: z.int().nonnegative().optional(),
});
export type Enrolment = z.infer<typeof enrolmentSchema>;

/** A damaged file is an error: taking it for "not enrolled" would lift the fleet's policy. */
export function readEnrolment(state: StateDirectory): Enrolment | undefined {
  const text = state.read(ENROLMENT_FILE);
  if (text === undefined) return undefined;
  const unusable = (why: string) =>
    new HookgateError('invalid_config', `${state.file(ENROLMENT_FILE)} ${why}`);
  const stored = parseJson(text);
  if (z.object({ v: z.number().gt(VERSION) }).safeParse(stored).success)
    throw unusable('was written by a later release of Hookgate. Upgrade this one.');
  const { data } = enrolmentSchema.safeParse(stored);
  if (data) return data;
  throw unusable('is damaged. Run `hookgate unenroll --force`, then enrol again.');
}

export function writeEnrolment(state: StateDirectory, enrolment: Enrolment): void {
  state.write(ENROLMENT_FILE, JSON.stringify({ v: VERSION, ...enrolment }, null, 2));
}
