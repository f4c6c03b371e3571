// Installs the programs that system tests need: all of them, or those named as arguments.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import which from 'which';
import { PROGRAMS, programFolder } from '../test/system/programs.js';

const run = (program, args) => execFileSync(program, args, { stdio: ['ignore', 'ignore', 'inherit'] });

function installFromConda(folder, packages) {
  const conda = ['micromamba', 'mamba', 'conda'].find((name) => !spawnSync(name, ['--version']).error);
  if (!conda) throw new Error(`Installing ${packages.join(', ')} needs micromamba, mamba or conda on PATH.`);
  run(conda, ['create', '-y', '-p', folder, '--override-channels', '-c', 'conda-forge', ...packages]);
}

function installFromNpm(folder, packages) {
  run('npm', [
    'install',
    '--prefix',
    folder,
    '--save-exact',
    '--ignore-scripts',
    '--legacy-peer-deps',
    ...packages,
  ]);
}

function installFromDebian(command, packages) {
  if (which.sync(command, { nothrow: true })) return;
  if (!which.sync('apt-get', { nothrow: true }) || process.getuid() !== 0)
    throw new Error(`Put ${command} on PATH. On Debian: sudo apt-get install ${packages.join(' ')}`);
  console.log(`Installing ${command}`);
  process.env.DEBIAN_FRONTEND = 'noninteractive';
  run('apt-get', ['update']);
  run('apt-get', ['install', '-y', '--no-install-recommends', ...packages]);
}

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PROGRAMS);
for (const name of names) {
  const { conda, npm, debian, command } = PROGRAMS[name];
  if (debian) {
    installFromDebian(command, debian);
    continue;
  }
  const folder = programFolder(name);
  const finished = join(folder, '.installed');
  if (existsSync(finished)) continue;
  console.log(`Installing ${name}`);
  rmSync(folder, { recursive: true, force: true });
  if (conda) installFromConda(folder, conda);
  else installFromNpm(folder, npm);
  writeFileSync(finished, '');
}
