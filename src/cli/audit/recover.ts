import { recoverAudit, SALVAGE_FILE } from '../../audit/recover.js';
import { printable } from '../../support/printable.js';
import type { StateDirectory } from '../../state/directory.js';
import { plural } from '../policy/report.js';

export async function recover(state: StateDirectory): Promise<void> {
  const { evidence, problems, salvaged } = await recoverAudit(state);
  const lines = [
    'The audit was damaged:',
    ...problems.map((problem) => `  ${problem}`),
    `Its files are kept in ${evidence}. A new log has begun, and its first record says so.`,
    `${SALVAGE_FILE} there has what could still be read: ${plural(salvaged, 'record')}.`,
    `Start the gateway with: ${state.startCommand()}`,
  ];
  for (const line of lines) console.log(printable(line));
}
