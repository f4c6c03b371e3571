import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import type { Command } from 'commander';
import { diffLines } from 'diff';
import { HookgateError } from '../errors.js';
import type { Machine } from '../hosts/connection.js';
import { applyEdit, changesFile, type FileEdit } from '../hosts/file-edits.js';
import type { Host, Plan } from '../hosts/host.js';
import { ownUser } from '../support/own-user.js';
import { printable } from '../support/printable.js';
import { createRedactor } from '../secrets/index.js';
import { stateOf } from './state-option.js';

export function machineOf(command: Command): Machine {
  return { state: stateOf(command), user: ownUser(), home: homedir(), env: process.env, cwd: process.cwd() };
}

/** Says whether any file changed, or would. */
export function carryOut({ edits, notes }: Plan, { dryRun = false } = {}): boolean {
  const changes = edits.filter(changesFile);
  for (const edit of changes) {
    const removes = edit.content === undefined;
    if (dryRun)
      console.log(removes ? `Would remove ${edit.path}` : `Would change ${edit.path}\n${preview(edit)}`);
    else {
      applyEdit(edit);
      console.log(`${removes ? 'Removed' : 'Wrote'} ${edit.path}`);
    }
  }
  for (const note of notes) console.log(`Note: ${note}`);
  return changes.length > 0;
}

const LONGEST_PREVIEW = 120;

/** The changed lines. Settings hold tokens, ours and the user's, so secrets are taken out. */
function preview({ path, content = '' }: FileEdit): string {
  const { text: redact } = createRedactor(randomUUID());
  const old = existsSync(path) ? readFileSync(path, 'utf8') : '';
  const lines = diffLines(redact(old), redact(content))
    .filter(({ added, removed }) => added || removed)
    .flatMap(({ added, value }) =>
      value
        .trimEnd()
        .split(/\r?\n/)
        .map((line) => `  ${added ? '+' : '-'} ${printable(line)}`),
    );
  const more = lines.length > LONGEST_PREVIEW ? [`  and ${lines.length - LONGEST_PREVIEW} more lines`] : [];
  return [...lines.slice(0, LONGEST_PREVIEW), ...more].join('\n');
}

/** One host's broken settings do not keep the others from their turn. Gives whether all went well. */
export async function forEachHost(
  hosts: readonly Host[],
  action: (host: Host) => Promise<void>,
): Promise<boolean> {
  let succeeded = true;
  for (const host of hosts) {
    try {
      await action(host);
    } catch (error) {
      if (!(error instanceof HookgateError)) throw error;
      console.error(`hookgate: ${printable(error.message)}`);
      succeeded = false;
      process.exitCode = 2;
    }
  }
  return succeeded;
}
