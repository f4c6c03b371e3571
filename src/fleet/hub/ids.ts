import { randomBytes } from 'node:crypto';
import { HookgateError } from '../../errors.js';

/** Short enough to type. */
export const newId = () => randomBytes(8).toString('hex');

/** What a query that had to match a row found. */
export function found<Row>(row: Row | undefined, thing: string): Row {
  if (row) return row;
  throw new HookgateError('not_found', `There is no ${thing} with that id.`);
}
