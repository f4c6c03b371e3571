import { chmodSync, chownSync, cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { packageFile } from '../../src/package.js';
import { launch } from '../support/cli.js';
import { scratchDirectory } from '../support/scratch.js';

/** All that the package loads from outside `dist` to give a verdict. */
const NATIVE_PACKAGES = ['@photostructure/sqlite', 'node-gyp-build'];

/** A scratch file system with a copy of Hookgate that every user can run, since the checkout may be private. */
export function sharedMachine() {
  if (process.getuid() !== 0)
    throw new Error('This test runs programs under other user ids, which needs root.');
  const root = scratchDirectory();
  chmodSync(root, 0o755);
  for (const part of [
    'package.json',
    'dist',
    'policies',
    ...NATIVE_PACKAGES.map((name) => `node_modules/${name}`),
  ])
    cpSync(packageFile(part), join(root, 'package', part), { recursive: true });
  const bin = join(root, 'bin');
  mkdirSync(bin);
  const script = `#!/bin/sh\nexec '${process.execPath}' '${root}/package/dist/cli.js' "$@"\n`;
  writeFileSync(join(bin, 'hookgate'), script, { mode: 0o755 });

  function directory(path, uid, mode) {
    mkdirSync(join(root, path), { recursive: true });
    chownSync(join(root, path), uid, uid);
    chmodSync(join(root, path), mode);
    return join(root, path);
  }

  /** A user id that has no name, with a private home and a cleared environment. */
  function account(uid, homePath, extraEnv) {
    const home = directory(homePath, uid, 0o700);
    const env = { HOME: home, PATH: `${bin}:/usr/bin:/bin`, ...extraEnv };
    const start = (program, args, input) => launch(program, args, { uid, gid: uid, env, cwd: home, input });
    return { home, start, sh: (command, input) => start('/bin/sh', ['-c', command], input).done };
  }
  return { root, directory, account };
}

/** The address of a gateway or hub that was launched. */
export async function addressOf({ output }) {
  await expect.poll(() => output.stdout + output.stderr, { timeout: 60_000 }).toMatch(/listening on \S+\n/);
  return /listening on (\S+)\n/.exec(output.stdout)[1];
}
