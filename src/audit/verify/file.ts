import { createReadStream } from 'node:fs';
import { HookgateError, messageOf } from '../../errors.js';
import type { Frontier } from '../merkle.js';
import { parseRecord, PRUNED_EVENT } from '../record.js';
import { ChainCheck, prunedFrontier, type Verification, type VerifyOptions } from './chain.js';

const NO_RECORDS =
  'No line of this file is a record. Only the format jsonl can be verified, saved as UTF-8 (`>` in Windows PowerShell saves UTF-16).';

/** Not `readline`, which in newer Node also splits at U+2028, a character that records may hold. */
async function* lineBatches(path: string): AsyncGenerator<string[]> {
  const withText = (lines: string[]) => lines.map((line) => line.trim()).filter(Boolean);
  let unfinished = '';
  try {
    for await (const chunk of createReadStream(path, 'utf8')) {
      const lines = (chunk as string).split('\n');
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? '';
      yield withText(lines);
    }
  } catch (cause) {
    throw new HookgateError('invalid_request', `Cannot read ${path}: ${messageOf(cause)}`, { cause });
  }
  yield withText([unfinished]);
}

async function findPruned(path: string, first: number): Promise<Frontier | undefined> {
  for await (const lines of lineBatches(path))
    for (const line of lines) {
      const frontier = line.includes(PRUNED_EVENT) && prunedFrontier(parseRecord(line), first);
      if (frontier) return frontier;
    }
  return undefined;
}

/** Verifies a full JSON Lines export. It needs nothing of the machine that wrote it. */
export async function verifyExport(path: string, options: VerifyOptions): Promise<Verification> {
  let chain: ChainCheck | undefined;
  for await (const lines of lineBatches(path))
    for (const line of lines) {
      if (!chain) {
        const first = parseRecord(line)?.seq ?? 1;
        chain = new ChainCheck(options, first > 1 ? await findPruned(path, first) : undefined);
      }
      chain.add(line);
    }
  const result = (chain ?? new ChainCheck(options)).finish();
  if (result.records === 0 || result.logId) return result;
  return { ...result, problems: [NO_RECORDS] };
}
