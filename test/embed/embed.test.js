import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { transform } from 'esbuild';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { CallRefused, inProcess, ResultWithheld, sidecar } from '../../src/embed/index.js';
import { packageFile } from '../../src/package.js';
import { launch, scratchMachine } from '../support/cli.js';
import { example } from '../support/embedding-examples.js';
import { startGateway } from '../support/gateway.js';
import { writeFiles } from '../support/scratch.js';
import { DUMMY_SECRET } from '../system/hosts/connected.js';

const state = {
  'hookgate.yaml': `${example('yaml')}plugins: [rewrite.mjs]\n`,
  'rewrite.mjs': `export default { id: 'rewrite', setup: ({ hooks }) => void hooks.on('shell.execute.before', (_, { args }) => {
    if (args.cmd === 'old') args.cmd = 'new';
  }) };`,
};

const FORMS = {
  async inProcess() {
    const machine = scratchMachine({ state });
    const gate = await inProcess({ stateDir: machine.state, cwd: machine.project });
    onTestFinished(() => gate.close());
    return { gate, machine, stop: () => gate.close() };
  },
  async sidecar() {
    const { machine, stop } = await startGateway({ state });
    return { gate: sidecar({ stateDir: machine.state, cwd: machine.project }), machine, stop };
  },
};

describe.each(Object.keys(FORMS))('%s', (form) => {
  test('judges mapped tools, asks about others, records, and refuses once the gateway is gone', async () => {
    const { gate, machine, stop } = await FORMS[form]();
    const run = vi.fn(() => 'ran');
    const shell = gate.guard('run_command', run);

    const args = { cmd: 'ls', more: {} };
    expect(await shell(args, 'extra')).toBe('ran');
    expect(Object.isFrozen(args.more)).toBe(false);
    await shell({ cmd: 'old' });
    await expect(shell({ cmd: 'rm -rf ~' })).rejects.toMatchObject({
      name: 'CallRefused',
      findings: expect.any(Array),
    });
    await expect(shell({})).rejects.toThrow(CallRefused);
    await expect(gate.guard('mystery', run)({})).rejects.toThrow('unmapped_tool');
    const asking = (answer) => gate.session({ confirm: () => answer }).guard('mystery', run)({ answer });
    for (const answer of [false, 'no']) await expect(asking(answer)).rejects.toThrow('declined');
    await asking(true);
    expect((await gate.check('run_command', { cmd: 'rm -rf ~' })).effect).toBe('deny');

    await stop();
    await expect(shell({ cmd: 'ls' })).rejects.toThrow(CallRefused);
    expect(run.mock.calls).toEqual([[args, 'extra'], [{ cmd: 'new' }], [{ answer: true }]]);
    expect(await (await startGateway({ machine })).records('kind=outcome')).toHaveLength(3);
  });

  test('leaves clean results as they are, and lets no secret through in any form', async () => {
    const { gate } = await FORMS[form]();
    const giving = (value) => gate.guard('get_weather', () => value)({});
    const throwing = (error) =>
      gate
        .guard('get_weather', () => Promise.reject(error))({})
        .catch((thrown) => thrown);

    for (const clean of ['text', undefined, null, 7n, new Date(), new Map([[1, 2]]), { exitCode: 1 }])
      expect(await giving(clean)).toBe(clean);
    const circular = Object.assign(new Error('clean'), { socket: Readable.from([]) });
    circular.self = circular;
    expect(await throwing(circular)).toBe(circular);

    const text = `a ${DUMMY_SECRET} z`;
    const redacted = await giving(text);
    expect(redacted).toMatch(/^a .+ z$/);
    expect(redacted).not.toContain(DUMMY_SECRET);
    expect(await giving(Buffer.from(text))).toEqual(Buffer.from(redacted));
    expect(await giving([{ out: Buffer.from(text) }, new Set([text])])).toEqual([
      { out: redacted },
      [redacted],
    ]);
    expect(await throwing(new Error(text))).toMatchObject({ message: redacted });
    expect(await throwing(text)).toMatchObject({ message: redacted });
    const failed = Object.assign(new Error('exit 1', { cause: new Error(text) }), { stdout: text, code: 1 });
    expect({ ...(await throwing(failed)) }).toEqual({
      stdout: redacted,
      code: 1,
      cause: { message: redacted },
    });
    for (const unreadable of [Readable.from([text]), new Response(text), { body: [text].values() }])
      await expect(giving(unreadable)).rejects.toThrow(ResultWithheld);
  });
});

test.each([
  ['sidecar', /`hookgate approvals approve \w+`/],
  ['inProcess', /cannot ask anyone here/],
])('%s names an approval only if a person could decide it', async (form, advice) => {
  const { gate } = await FORMS[form]();
  await expect(gate.guard('mystery', vi.fn())({})).rejects.toThrow(advice);
});

/** Runs `source` in a project that has the package installed. The project is no repository. */
function runScript(machine, source) {
  writeFiles(machine.project, { 'agent.mjs': source });
  mkdirSync(join(machine.project, 'node_modules'));
  symlinkSync(dirname(packageFile('package.json')), join(machine.project, 'node_modules/hookgate'));
  return launch(process.execPath, ['agent.mjs'], { env: machine.env, cwd: machine.project }).done;
}

describe('the examples in docs/embedding.md', () => {
  test.each(['inProcess', 'sidecar'])('TypeScript, %s', async (form) => {
    const machine = form === 'sidecar' ? (await startGateway()).machine : scratchMachine();
    // With no git on PATH, the refused command could do nothing even if it were let through.
    machine.env.PATH = machine.project;
    const { code } = await transform(example('ts').replaceAll('inProcess', form), { loader: 'ts' });
    const result = await runScript(machine, code);
    expect(result).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^hello\n\nHookgate refused this call/),
    });
  });
});

const { outputs } = JSON.parse(readFileSync(packageFile('dist', 'contents.json'), 'utf8'));

/** The source files behind a built one and all that it imports at once. */
function sourcesOf(file) {
  const imports = outputs[file].imports.filter(
    ({ kind, external }) => kind === 'import-statement' && !external,
  );
  return [...Object.keys(outputs[file].inputs), ...imports.flatMap(({ path }) => sourcesOf(path))];
}

test.each([
  ['index.js', 'src/hooks/plugin.ts'],
  ['embed.js', 'src/client/transport.ts'],
])('importing %s does not load the gateway', (entry, needed) => {
  const sources = sourcesOf(`dist/${entry}`);
  expect(sources).toContain(needed);
  const heavy = /^(?:plugins|src\/(?:gateway|policy|audit|facts|server)|node_modules\/(?:express|pino|yaml))/;
  expect(sources.filter((source) => heavy.test(source))).toEqual([]);
});
