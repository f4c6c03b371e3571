import { text as readAll } from 'node:stream/consumers';
import type { Command } from 'commander';
import { auditFilterSchema, auditQuerySchema, withoutSecrets, type AuditQuery } from '../../audit/filter.js';
import { HookgateError } from '../../errors.js';
import type { StateDirectory } from '../../state/directory.js';

export interface FilterFlags {
  secret?: boolean;
}

const flagOf = (field: PropertyKey) =>
  `--${String(field).replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

/** The options are the filters of `GET /v1/audit`. One that is repeated matches any of its values. */
export function withFilterOptions(command: Command): Command {
  const gather = (value: string, earlier?: string | string[]) => (earlier ? [earlier, value].flat() : value);
  for (const [field, { description }] of Object.entries(auditFilterSchema.shape))
    command.option(`${flagOf(field)} <value>`, description ?? '', gather);
  return command.option('--secret', 'read a secret from standard input, and find where it was redacted');
}

export async function queryOf(state: StateDirectory, { secret, ...flags }: FilterFlags): Promise<AuditQuery> {
  const parsed = auditQuerySchema.safeParse(flags);
  if (!parsed.success) {
    const problems = parsed.error.issues.map(
      ({ path: [field = ''], message }) => `${flagOf(field)}: ${message}`,
    );
    throw new HookgateError('invalid_request', problems.join('\n'));
  }
  const query = parsed.data;
  if (!secret && !query.text) return query;

  const { createRedactor, REDACTION_KEY_FILE } = await import('../../secrets/index.js');
  const key = state.read(REDACTION_KEY_FILE);
  if (!secret) return key ? withoutSecrets(query, createRedactor(key)) : query;
  if (query.text) throw new HookgateError('invalid_request', 'Give --secret or --text, not both.');
  if (!key) throw new HookgateError('not_found', `--secret needs ${state.file(REDACTION_KEY_FILE)}.`);
  const wanted = (await readAll(process.stdin)).trim();
  if (!wanted) throw new HookgateError('invalid_request', '--secret found nothing on standard input.');
  const redactor = createRedactor(key);
  return { ...query, text: [redactor.fingerprint(wanted), redactor.text(wanted)] };
}
