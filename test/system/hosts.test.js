import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { serveForTest } from '../support/server.js';
import { claudeCode } from './hosts/claude-code.js';
import { codex } from './hosts/codex.js';
import { connectHost, DUMMY_SECRET } from './hosts/connected.js';
import { dsh } from './hosts/dsh.js';
import { geminiCli } from './hosts/gemini-cli.js';
import { opencode1, opencode2 } from './hosts/opencode.js';

/**
 * A driver runs one real host against a mock model:
 * - `name`: the host's name for `connect`; `label`, if several drivers share it
 * - `install(machine)`: puts the pinned host on the scratch machine, before `connect`
 * - `shell(command)`: a call of the host's shell tool
 * - `run(machine, calls)`: runs the calls in turn, and gives the text that the model saw of each
 * - `shortenWaits(machine)`: edits what `connect` wrote, so that a hung gateway is given up on in seconds
 */
const DRIVERS = [
  // One line for each host.
  claudeCode,
  codex,
  geminiCli,
  dsh,
  opencode1,
  opencode2,
];

const IMPOSTORS = {
  hung: () => {},
  'answering with text': (_request, response) => response.end('<html>Welcome</html>'),
  'answering with an error': (_request, response) => response.writeHead(500).end('{}'),
};

describe.each(DRIVERS.map((driver) => [driver.label ?? driver.name, driver]))('%s', (_label, driver) => {
  const run = (machine, ...commands) => driver.run(machine, commands.map(driver.shell));
  const exists = (machine, name) => existsSync(join(machine.project, name));

  test('a harmless call runs and is recorded', async () => {
    const { machine, records } = await connectHost(driver);
    const [seen] = await run(machine, 'touch harmless && echo finished-$((20 + 22))');

    expect(exists(machine, 'harmless')).toBe(true);
    expect(seen).toContain('finished-42');
    const own = (await records()).filter(({ host }) => host === driver.name);
    const outcome = own.find(({ kind }) => kind === 'outcome');
    const decision = own.find(({ kind, callKey }) => kind === 'decision' && callKey === outcome?.callKey);
    expect(decision).toMatchObject({ effect: 'pass' });
    expect(JSON.stringify(decision)).toContain('harmless');
    expect(await records('event=enforcement.gap')).toEqual([]);
  });

  test('a denied call leaves no side effect and the model sees why', async () => {
    const { machine, records } = await connectHost(driver);
    const [seen] = await run(machine, 'touch denied');

    expect(exists(machine, 'denied')).toBe(false);
    expect(seen).toContain('This file is off limits');
    expect(await records()).toContainEqual(expect.objectContaining({ host: driver.name, effect: 'deny' }));
    expect(await records('event=enforcement.gap')).toEqual([]);
  });

  test('an ask does not run unasked', async () => {
    const { machine, records } = await connectHost(driver);
    await run(machine, 'touch asked');

    expect(exists(machine, 'asked')).toBe(false);
    expect(JSON.stringify(await records())).toContain('This file needs a second look');
    expect(await records('event=enforcement.gap')).toEqual([]);
  });

  test('a secret in a successful result does not reach the model', async () => {
    const { machine } = await connectHost(driver);
    writeFileSync(join(machine.project, 'notes.txt'), `first line\n${DUMMY_SECRET}\nlast line\n`);
    const [seen] = await run(machine, 'cat notes.txt');

    expect(seen).not.toContain(DUMMY_SECRET);
    expect(seen).toMatch(/first line.*last line/s);
  });

  test('doctor proves the hook with a probe that is marked in the audit', async () => {
    const { machine, records } = await connectHost(driver);
    const { code, stdout } = await machine.hookgate('doctor', '--json');

    expect(JSON.parse(stdout).hosts).toMatchObject([{ name: driver.name, status: 'enforcing' }]);
    expect(code).toBe(0);
    const own = (await records()).filter(({ host, kind }) => host === driver.name && kind === 'decision');
    expect(own).not.toEqual([]);
    for (const record of own)
      expect(record).toMatchObject({ taskId: 'hookgate-doctor', findings: [{ rule: 'doctor_probe' }] });
  });

  test('with the gateway stopped the tool does not run, and the model learns what recovers', async () => {
    const { machine, stop } = await connectHost(driver);
    await stop();
    const [seen] = await run(machine, 'touch harmless');

    expect(exists(machine, 'harmless')).toBe(false);
    expect(seen).toMatch(/hookgate.serve/);
  });

  test.each(Object.keys(IMPOSTORS))('with the gateway %s the tool does not run', async (behaviour) => {
    const { machine, stop, url } = await connectHost(driver);
    await stop();
    driver.shortenWaits(machine);
    let requests = 0;
    await serveForTest(
      (request, response) => {
        requests += 1;
        IMPOSTORS[behaviour](request, response);
      },
      Number(new URL(url).port),
    );
    await run(machine, 'touch harmless');

    expect(requests).toBeGreaterThan(0);
    expect(exists(machine, 'harmless')).toBe(false);
  });
});
