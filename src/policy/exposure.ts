import type { ActionFacts } from '../facts/index.js';

/** Whether a call that completes shows a credential to the model. */
export function revealsCredential({ files, commands }: ActionFacts): boolean {
  return (
    files.some(
      ({ op, to = 'output', classes }) =>
        op === 'read' && to === 'output' && (classes.includes('secret') || classes.includes('private-key')),
    ) || commands.some(({ traits }) => traits?.includes('prints-credential'))
  );
}
