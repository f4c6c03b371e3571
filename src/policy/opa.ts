import { execFile } from 'node:child_process';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, resolve as resolvePath } from 'node:path';
import { HookgateError } from '../errors.js';

const OPA_DEADLINE_MS = 120_000;

export interface OpaResult {
  ok: boolean;
  stdout: string;
  stderr: string;
}

export type RunOpa = (...args: string[]) => Promise<OpaResult>;

function run(program: string, args: string[], cwd: string): Promise<OpaResult> {
  return new Promise((resolve, reject) => {
    execFile(
      // A relative path is meant from where Hookgate was started, not from `cwd`.
      /[/\\]/.test(program) ? resolvePath(program) : program,
      args,
      { cwd, timeout: OPA_DEADLINE_MS, maxBuffer: 256 * 1024 * 1024 },
      (error, stdout, stderr) => {
        if (!error || typeof error.code === 'number') return resolve({ ok: !error, stdout, stderr });
        const message =
          error.code === 'ENOENT'
            ? `Compiling Rego needs the opa program, and "${program}" was not found. Get it from ` +
              'https://www.openpolicyagent.org/docs#running-opa (or: brew install opa), then put it on PATH or name it ' +
              'with `opa:` in hookgate.yaml. A bundle made by `hookgate policy build` needs no opa.'
            : `${program} did not finish: ${error.message}`;
        reject(new HookgateError('invalid_config', message, { cause: error }));
      },
    );
  });
}

/**
 * Runs `opa` in a directory that holds only `files`. Paths end up in the compiled module, so relative ones make
 * it the same on every machine, and an edit made meanwhile cannot reach half of a build.
 */
export async function withOpa<Result>(
  program: string,
  files: Record<string, string>,
  work: (opa: RunOpa, directory: string) => Promise<Result>,
): Promise<Result> {
  const directory = await mkdtemp(join(tmpdir(), 'hookgate-policy-'));
  try {
    for (const [name, text] of Object.entries(files)) {
      await mkdir(dirname(join(directory, name)), { recursive: true });
      await writeFile(join(directory, name), text);
    }
    return await work((...args) => run(program, args, directory), directory);
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}
