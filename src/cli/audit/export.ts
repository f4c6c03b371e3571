import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { parseCheckpoint } from '../../audit/checkpoint.js';
import { exportText } from '../../audit/formats.js';
import { openAuditReader } from '../../audit/reader.js';
import type { ExportFormat } from '../../audit/format-names.js';
import { HookgateError, messageOf } from '../../errors.js';
import type { StateDirectory } from '../../state/directory.js';
import { queryOf, type FilterFlags } from './filter-options.js';
import { inertJson } from './render.js';

export interface ExportFlags extends FilterFlags {
  format: ExportFormat;
  saveCheckpoint?: string;
}

export async function exportAudit(
  state: StateDirectory,
  { format, saveCheckpoint, ...flags }: ExportFlags,
): Promise<void> {
  const isFull = format === 'jsonl' && Object.keys(flags).length === 0;
  if (saveCheckpoint && !isFull)
    throw new HookgateError(
      'invalid_request',
      'A checkpoint covers only a full export: no filter, and the format jsonl.',
    );
  const reader = await openAuditReader(state);
  const filter = await queryOf(state, flags);

  const { checkpoint } = await reader.head();
  const size = parseCheckpoint(checkpoint)?.size;
  if (saveCheckpoint) {
    try {
      writeFileSync(saveCheckpoint, checkpoint);
    } catch (cause) {
      throw new HookgateError('invalid_request', `Cannot write the checkpoint: ${messageOf(cause)}`, {
        cause,
      });
    }
  }

  const { stdout } = process;
  let lines = 0;
  for await (const text of exportText(reader, format, {
    ...filter,
    through: saveCheckpoint ? size : undefined,
  })) {
    if (isFull) lines += text.split('\n').length - 1;
    if (!stdout.write(stdout.isTTY ? inertJson(text) : text)) await once(stdout, 'drain');
  }
  // Read last, since retention may have removed the oldest meanwhile.
  const { first } = await reader.head();
  await reader.close();
  // SQLite passes over rows that are out of order, and says nothing.
  if (isFull && size && lines < size - first + 1)
    throw new HookgateError(
      'internal',
      'This export lacks records that the audit should hold. Run `hookgate audit verify`.',
    );
}
