import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { applyEdit } from '../../src/hosts/file-edits.js';
import { installService, removeService, serviceFile } from '../../src/service/index.js';
import { launchd } from '../../src/service/launchd.js';
import { systemd } from '../../src/service/systemd.js';
import { StateDirectory } from '../../src/state/directory.js';
import { scratchMachine } from '../support/cli.js';
import { programPath } from './programs.js';

function awkwardMachine() {
  const { root, home, bin, env } = scratchMachine();
  return { root, home, bin, env, state: new StateDirectory(join(root, `it's "100%" <$HOME> & é`)) };
}

test('systemd accepts the unit, and reads its arguments as they were meant', () => {
  const machine = awkwardMachine();
  const unit = serviceFile(machine, systemd);
  applyEdit(unit);
  const verify = (env) =>
    spawnSync(programPath('systemd-analyze'), ['verify', '--man=no', unit.path], { env, encoding: 'utf8' });

  const { status, stderr } = verify(machine.env);
  expect({ status, complaints: stderr.match(/.*hookgate.*/g) }).toEqual({ status: 0, complaints: null });
  // The dump quotes each argument for a shell. `$$` becomes `$` only when the command starts.
  expect(verify({ ...machine.env, SYSTEMD_LOG_LEVEL: 'debug' }).stdout).toContain(
    `--state-dir "${machine.root}/it's \\"100%\\" <\\$\\$HOME> & é"`,
  );
});

test('the launchd file is a property list that holds its arguments, and is loaded and unloaded', () => {
  const machine = awkwardMachine();
  const script = `case $1 in print) test -e "$HOME/loaded"; exit;; bootstrap) touch "$HOME/loaded";; esac; echo $1 >> "$HOME/calls"`;
  writeFileSync(join(machine.bin, 'launchctl'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  installService(machine, launchd);

  const binary = execFileSync(programPath('plistutil'), ['-i', launchd.file(machine), '-f', 'bin']);
  expect(binary.includes(Buffer.from(machine.state.path, 'utf16le').swap16())).toBe(true);

  installService(machine, launchd);
  removeService(machine, launchd);
  expect(readFileSync(join(machine.home, 'calls'), 'utf8')).toBe('bootstrap\nbootout\nbootstrap\nbootout\n');
});
