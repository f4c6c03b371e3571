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
  if (saveCheckpoint && (format !== 'jsonl' || Object.keys(flags).length > 0))
    throw new HookgateError(
      'invalid_request',
      'A checkpoint covers only a full export: no filter, and the format jsonl.',
    );
  const reader = await openAuditReader(state);
  const filter = await queryOf(state, flags);

  let through: number | undefined;
  if (saveCheckpoint) {
    const { checkpoint } = await reader.head();
    through = parseCheckpoint(checkpoint)?.size;
    try {
      writeFileSync(saveCheckpoint, checkpoint);
    } catch (cause) {
      throw new HookgateError('invalid_request', `Cannot write the checkpoint: ${messageOf(cause)}`, {
        cause,
      });
    }
  }

  const { stdout } = process;
  for await (const text of exportText(reader, format, { ...filter, through }))
    if (!stdout.write(stdout.isTTY ? inertJson(text) : text)) await once(stdout, 'drain');
  await reader.close();
}
