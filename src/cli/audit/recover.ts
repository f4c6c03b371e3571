import { recoverAudit } from '../../audit/recover.js';
import { printable } from '../../printable.js';
import { shellQuote } from '../../shell-quote.js';
import type { StateDirectory } from '../../state.js';

export async function recover(state: StateDirectory): Promise<void> {
  const { evidence, problems } = await recoverAudit(state);
  const lines = [
    'The audit was damaged:',
    ...problems.map((problem) => `  ${problem}`),
    `Its files are kept in ${evidence}. A new log has begun, and its first record says so.`,
    `To get what can still be read: hookgate audit export --state-dir ${shellQuote(evidence)}`,
    `Start the gateway with: ${state.startCommand()}`,
  ];
  for (const line of lines) console.log(printable(line));
}
