import * as z from 'zod';
import type { StateDirectory } from '../../state/directory.js';
import type { ServedRelease } from '../protocol.js';
import { reopenRelease, type OpenRelease, type Trust } from './release.js';

export const RELEASE_FILE = 'fleet-release.json';

/** It also says when the hub had no release, so a missing file never passes for a fleet without a policy. */
const storedSchema = z.object({
  v: z.literal(1),
  fleetId: z.string(),
  release: z.object({ note: z.string(), bundle: z.string() }).nullable(),
});

/** Writes only what differs, so calling it at every poll also mends a damaged file. */
export function storeRelease(state: StateDirectory, { fleetId }: Trust, release?: ServedRelease): void {
  const text = JSON.stringify({ v: 1, fleetId, release: release ?? null });
  if (state.read(RELEASE_FILE) !== text) state.write(RELEASE_FILE, text);
}

function parseStored(text: string) {
  try {
    return storedSchema.parse(JSON.parse(text));
  } catch (cause) {
    throw new Error('it is damaged, or from a later Hookgate', { cause });
  }
}

/** The stored release, verified again, or `undefined` if the hub had none. Throws when neither can be shown. */
export async function loadRelease(state: StateDirectory, trust: Trust): Promise<OpenRelease | undefined> {
  const text = state.read(RELEASE_FILE);
  if (text === undefined) throw new Error('it is missing');
  const { fleetId, release } = parseStored(text);
  if (fleetId !== trust.fleetId) throw new Error('it belongs to another fleet');
  return release ? reopenRelease(release, trust) : undefined;
}
