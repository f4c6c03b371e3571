import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { packageFile } from '../../src/package.js';
import { launch, scratchMachine } from '../support/cli.js';
import { startGateway } from '../support/gateway.js';
import { writeFiles } from '../support/scratch.js';
import { programPath } from './programs.js';

const SLOW_MS = 600_000;

const PLUGIN = `import { definePlugin } from 'hookgate';
import type { Gate } from 'hookgate/embed';

export type Guard = Gate;

export default definePlugin({
  id: 'no-deploys',
  setup({ hooks }) {
    hooks.on('tool.execute.before', (input, output, { action }) => {
      // @ts-expect-error This line fails to compile only if the package's types are real.
      input.noSuchField;
      if (action?.tool === 'shell' && action.command === 'make deploy') output.deny = { message: 'No deploys.' };
    });
  },
});
`;
const COMPILER_OPTIONS = { strict: true, module: 'nodenext', target: 'es2023', types: [] };

const root = mkdtempSync(join(tmpdir(), 'hookgate-install-'));
const repository = join(root, 'repository');
afterAll(() => rmSync(root, { recursive: true, force: true }));

const run = async (cwd, program, ...args) => (await promisify(execFile)(program, args, { cwd })).stdout;

// Packing builds, so it happens in a copy: other tests are running from the checkout's dist/.
beforeAll(async () => {
  const files = await run(
    packageFile(),
    'git',
    'ls-files',
    '-z',
    '--cached',
    '--others',
    '--exclude-standard',
  );
  for (const file of files.split('\0').filter((name) => name && existsSync(packageFile(name))))
    cpSync(packageFile(file), join(repository, file));
  const git = (...args) =>
    run(repository, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args);
  await git('init');
  await git('add', '--all');
  await git('commit', '--no-gpg-sign', '--no-verify', '--message', 'The working tree');
});

const SOURCES = {
  async 'a tarball'() {
    symlinkSync(packageFile('node_modules'), join(repository, 'node_modules'));
    return join(repository, (await run(repository, 'npm', 'pack', '--silent')).trim());
  },
  'a git URL': () => `git+file://${repository}`,
};

describe.each(Object.keys(SOURCES))('installed from %s', (source) => {
  const project = join(root, source);

  // Once for every Node: the package has no install script, and its one binary is for Node-API.
  beforeAll(async () => {
    mkdirSync(project);
    const wanted = await SOURCES[source]();
    await run(
      project,
      'npm',
      'install',
      '--prefix',
      '.',
      '--prefer-offline',
      '--no-audit',
      '--no-fund',
      wanted,
    );
    writeFiles(project, {
      'plugin.mts': PLUGIN,
      'tsconfig.json': JSON.stringify({ compilerOptions: COMPILER_OPTIONS }),
    });
    await run(project, packageFile('node_modules/.bin/tsc')).catch(({ stdout }) => {
      throw new Error(`The typed plugin does not compile: ${stdout}`);
    });
  }, SLOW_MS);

  test('the package holds only what it needs', () => {
    const installed = join(project, 'node_modules/hookgate');
    expect(readdirSync(installed).toSorted()).toEqual([
      'README.md',
      'dashboards',
      'deploy',
      'dist',
      'package.json',
      'policies',
    ]);
    const files = readdirSync(installed, { recursive: true });
    expect(files.filter((file) => /_test\.rego$|\.map$|(?<!\.d)\.ts$|contents\.json$/.test(file))).toEqual(
      [],
    );
  });

  test.each([20, 22, 24])(
    'on Node %i it gives verdicts, serves the console and connects a host',
    async (major) => {
      const machine = scratchMachine({ state: { 'hookgate.yaml': `plugins: ["${project}/plugin.mjs"]` } });
      const { bin, env, project: cwd } = machine;
      rmSync(join(bin, 'node'));
      symlinkSync(programPath(`node-${major}`), join(bin, 'node'));
      expect((await launch('node', ['--version'], { env }).done).stdout).toMatch(`v${major}.`);
      const start = (...args) => launch(join(project, 'node_modules/.bin/hookgate'), args, { env, cwd });
      const gateway = await startGateway({ machine: { ...machine, start } });

      const effectOf = async (command) =>
        (await gateway.post('/v1/calls/before', { tool: 'shell', args: { command }, cwd, canPrompt: true }))
          .body.effect;
      expect(await Promise.all(['ls', 'git reset --hard', 'make deploy'].map(effectOf))).toEqual([
        'pass',
        'ask',
        'deny',
      ]);
      expect(await gateway.records('kind=decision')).toHaveLength(3);
      expect(await start('check', 'git reset --hard').done).toMatchObject({
        code: 1,
        stdout: expect.stringMatching(/^ask/),
        stderr: '',
      });

      const assets = (await gateway.get('/console')).body.match(/\/console\/\w+\.(js|css)/g);
      const types = await Promise.all(
        assets.map(async (path) => (await gateway.get(path)).headers.get('content-type')),
      );
      expect(new Set(types.map((type) => type.split(';')[0]))).toEqual(
        new Set(['text/css', 'text/javascript']),
      );

      // One host is wired by a command hook, and the other by a plugin from the package.
      for (const host of ['gemini-cli', 'opendesk'])
        expect(await start('connect', host).done).toMatchObject({ code: 0 });
      const { hosts } = JSON.parse((await start('doctor', '--json').done).stdout);
      expect(hosts.map(({ status }) => status)).toEqual(['enforcing', 'enforcing']);
      expect(await gateway.stop()).toMatchObject({ code: 0 });
    },
  );
});
