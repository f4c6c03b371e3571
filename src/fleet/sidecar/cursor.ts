import { writeFile } from 'atomically';
import * as z from 'zod';
import type { StateDirectory } from '../../state/directory.js';
import type { Cursor } from '../protocol.js';
import { parseJson } from './stored.js';

const FILE = 'fleet-cursor.json';

/** Which hub's place in which log. */
export interface CursorScope {
  fleetId: string;
  logId: string;
}

const storedSchema = z.object({
  v: z.literal(1),
  fleetId: z.string(),
  logId: z.string(),
  branch: z.int().nonnegative(),
  after: z.int().nonnegative(),
});

/** A cursor that is lost or of another log only costs time: the hub answers with its place. */
export function readCursor(state: StateDirectory, { fleetId, logId }: CursorScope): Cursor {
  const { data } = storedSchema.safeParse(parseJson(state.read(FILE)));
  return data?.fleetId === fleetId && data.logId === logId
    ? { branch: data.branch, after: data.after }
    : { branch: 0, after: 0 };
}

export function saveCursor(state: StateDirectory, scope: CursorScope, cursor: Cursor): Promise<void> {
  return writeFile(state.file(FILE), `${JSON.stringify({ v: 1, ...scope, ...cursor })}\n`, { mode: 0o600 });
}
