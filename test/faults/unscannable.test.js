import { join } from 'node:path';
import { expect, test } from 'vitest';
import { importInstalled } from '../../src/hosts/in-host-plugin.js';
import { startHarness } from '../hosts/dsh/harness.js';
import { OpenDesk } from '../hosts/opendesk-stand-in.js';
import { startGateway } from '../support/gateway.js';
import { connectHost } from '../system/hosts/connected.js';
import { eventually } from './support.js';

// The routes of Claude Code, Codex and Gemini CLI are in test/hosts/adapters.test.js.

const nested = (levels) => JSON.parse(`${'{"a":'.repeat(levels)}"unchecked"${'}'.repeat(levels)}`);
const LARGE = 'unchecked '.repeat(3_400_000);
const PAST_LIMITS = [
  [{ text: LARGE }, 'larger than 32 MiB'],
  [nested(200), 'nested more than'],
  [{ lines: Array(300_000).fill('unchecked') }, 'values'],
];
// With this, the client cannot even write the request.
const UNSENDABLE = [nested(20_000), 'cannot be written as JSON'];

/** `report` hands a result to the host's plugin, and gives what the model would then get. */
async function expectWithheld(gateway, host, report, cases = [...PAST_LIMITS, UNSENDABLE]) {
  for (const [index, [value, cause]] of cases.entries()) {
    const callId = `call-${index}`;
    const seen = JSON.stringify(await report(value, callId));
    expect(seen).toMatch(new RegExp(`withh[eo]ld.*${cause}`));
    expect(seen).not.toContain('unchecked');
    await eventually(async () =>
      expect(await gateway.records(`kind=outcome&host=${host}&call=${callId}`)).toMatchObject([
        { result: { excerpt: expect.stringContaining(cause) } },
      ]),
    );
  }
}

test('DeepSeek Harness', async () => {
  const gateway = await startGateway();
  const { call, addTool } = await startHarness(gateway);
  let result;
  addTool('lookup', async () => result);
  const report = (value, callId) => ((result = value), call('lookup', {}, { callId }));
  await expectWithheld(gateway, 'dsh', report, PAST_LIMITS);
  expect(await gateway.records('event=enforcement.gap')).toEqual([]);
});

test('OpenCode 1.x and 2.x', async () => {
  const gateway = await connectHost({ name: 'opencode', install() {} });
  const plugin = await importInstalled(join(gateway.home, '.config/opencode/plugins/hookgate.js'));
  const v1 = await plugin.server({ directory: gateway.project, worktree: '/' });
  const v2 = {};
  const domain = (name) => ({
    hook: async (hook, callback) => void (v2[`${name}.${hook}`] = callback),
    list: async () => [],
  });
  await plugin.setup({
    location: { directory: gateway.project },
    ...Object.fromEntries(['tool', 'permission', 'shell', 'session'].map((name) => [name, domain(name)])),
  });
  await expectWithheld(gateway, 'opencode', async (metadata, id) => {
    if (Number(id.at(-1)) % 2 === 0) {
      const output = { title: 'lookup', output: 'unchecked', metadata };
      await v1['tool.execute.after']({ tool: 'lookup', sessionID: 's', callID: id, args: {} }, output);
      return output;
    }
    const event = {
      tool: 'lookup',
      sessionID: 's',
      id,
      input: {},
      result: { content: 'unchecked', metadata },
    };
    await v2['tool.execute.after'](event);
    return event.result;
  });
});

test('OpenDesk', async () => {
  const gateway = await startGateway();
  await gateway.hookgate('connect', 'opendesk');
  const host = new OpenDesk({ workspace: gateway.project });
  await host.install(join(gateway.home, '.opendesk/plugins/hookgate'));
  const { callback } = host.registrations.find(({ name }) => name === 'tool.execute.after');
  await expectWithheld(gateway, 'opendesk', async (resultObject, callId) => {
    const output = { status: 'success', result: 'unchecked', resultObject };
    await callback({ tool: 'lookup', taskId: 't', callId, args: {} }, output);
    return output;
  });
});

test('any agent over HTTP, even if its arguments have a field called result', async () => {
  const gateway = await startGateway();
  const report = async (resultObject, callId) =>
    (
      await gateway.post('/v1/calls/after', {
        host: 'mine',
        tool: 'x',
        callId,
        args: { a: 1, result: 2 },
        resultObject,
      })
    ).body;
  await expectWithheld(gateway, 'mine', report, PAST_LIMITS);
});
