import { parseCheckpoint, Verifier, type Checkpoint } from '../../audit/checkpoint.js';
import { SIGNING_KEY_FILE } from '../../audit/files.js';
import { openAuditReader } from '../../audit/reader.js';
import { recordRange, type Verification } from '../../audit/verify/chain.js';
import { verifierIn, verifyDatabase } from '../../audit/verify/database.js';
import { verifyExport } from '../../audit/verify/file.js';
import { readTextFile } from '../../config/text-file.js';
import { HookgateError } from '../../errors.js';
import { printable } from '../../support/printable.js';
import type { StateDirectory } from '../../state/directory.js';
import { createProgress, plural } from '../policy/report.js';

export interface VerifyFlags {
  checkpoint?: string[];
  key?: string;
  json?: boolean;
}

async function headOf(state: StateDirectory) {
  const reader = await openAuditReader(state);
  return reader.head().finally(() => reader.close());
}

export async function printCheckpoint(state: StateDirectory): Promise<void> {
  process.stdout.write((await headOf(state)).checkpoint);
}

export async function printKey(state: StateDirectory): Promise<void> {
  const verifier = verifierIn(state, (await headOf(state)).logId);
  if (!verifier) throw new HookgateError('not_found', `${state.file(SIGNING_KEY_FILE)} is gone.`);
  console.log(verifier.text);
}

function readCheckpoint(path: string): Checkpoint {
  const checkpoint = parseCheckpoint(readTextFile(path));
  if (checkpoint) return checkpoint;
  throw new HookgateError(
    'invalid_request',
    `${path} is not a checkpoint as \`hookgate audit checkpoint\` prints it.`,
  );
}

/** What an intact result does not prove is as much a part of it as what it does. */
function describe(
  result: Verification,
  isExport: boolean,
  { key }: VerifyFlags,
  given: Checkpoint[],
): string[] {
  const { intact, problems, records, prunedThrough, coveredThrough, lastSeq } = result;
  const signer = key
    ? 'The signer is the key that you gave.'
    : `The signer was not checked${isExport ? '' : ' against a key kept elsewhere'}. --key pins it.`;
  if (!intact) return ['The audit is DAMAGED.', ...problems.map((problem) => `  ${problem}`)];
  return [
    `The audit is intact: ${plural(records, 'record')}.`,
    prunedThrough > 0 && `Retention removed ${recordRange(1, prunedThrough)}, as the log itself records.`,
    ...given.map(({ size }) => `It agrees with the given checkpoint of ${plural(size, 'record')}.`),
    given.length === 0 &&
      'Someone with this machine’s key could have cut it short or rewritten it. --checkpoint rules that out.',
    coveredThrough < lastSeq &&
      `NOT covered by a checkpoint, and so unproven: ${recordRange(coveredThrough + 1, lastSeq)}.`,
    signer,
  ].filter((line) => line !== false);
}

export async function verify(
  state: StateDirectory,
  file: string | undefined,
  flags: VerifyFlags,
): Promise<void> {
  const { key } = flags;
  if (file !== undefined && flags.checkpoint === undefined)
    throw new HookgateError(
      'invalid_request',
      'An export is verified against a checkpoint. Add --checkpoint with the output of `hookgate audit checkpoint`.',
    );
  const progress = createProgress();
  const options = {
    checkpoints: (flags.checkpoint ?? []).map(readCheckpoint),
    verifier:
      key === undefined ? undefined : Verifier.parse(/\+[0-9a-f]{8}\+/.test(key) ? key : readTextFile(key)),
    onProgress: (records: number) => progress.show(() => `Checked ${plural(records, 'record')}`),
  };
  const result = await (file === undefined ? verifyDatabase(state, options) : verifyExport(file, options));
  progress.clear();

  if (flags.json) console.log(JSON.stringify({ ...result, signerChecked: key !== undefined }));
  else
    for (const line of describe(result, file !== undefined, flags, options.checkpoints))
      console.log(printable(line));
  process.exitCode = result.intact ? 0 : 1;
}
