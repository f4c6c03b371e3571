import { DatabaseSync } from '@photostructure/sqlite';
import { onTestFinished } from 'vitest';
import { openAuditLog } from '../../src/audit/index.js';
import { createRedactor } from '../../src/secrets/index.js';
import { StateDirectory } from '../../src/state/directory.js';
import { scratchMachine } from '../support/cli.js';

export const decision = (fields) => ({
  kind: 'decision',
  effect: 'pass',
  tool: 'shell',
  user: 'u1',
  ...fields,
});
export const numbered = (count, fields = () => ({})) =>
  Array.from({ length: count }, (_, index) =>
    decision({ subject: `echo ${index + 1}`, ...fields(index + 1) }),
  );

/** A scratch machine whose audit is open and holds `records`. */
export async function scratchAudit(records = [], machine = scratchMachine()) {
  const state = new StateDirectory(machine.state);
  state.prepare();
  const log = await openAuditLog({ state, redactor: createRedactor('test') });
  onTestFinished(() => log.close());
  const append = (more) => Promise.all(more.map((record) => log.append(record)));
  await append(records);
  return { machine, state, log, append, hookgate: (...args) => machine.hookgate('audit', ...args) };
}

/** Changes the database behind the audit's back. */
export function tamper(state, change) {
  const database = new DatabaseSync(state.file('audit.db'));
  try {
    return typeof change === 'string' ? database.exec(change) : change(database);
  } finally {
    database.close();
  }
}

export const parseLines = (text) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
