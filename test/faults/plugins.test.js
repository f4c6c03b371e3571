import { expect, test } from 'vitest';
import { Client } from '../../src/client/index.js';
import { startGateway } from '../support/gateway.js';
import { eventually, refusal, shell, verdict } from './support.js';

/** It misbehaves as the session's name says. */
const plugin = (failureMode) => `
const FAULTS = {
  throws() { throw new Error('broken'); },
  rejects: async () => Promise.reject(new Error('broken')),
  throwsNoError() { throw Object.create(null); },
  hangs: () => new Promise(() => {}),
  spins() { for (;;); },
  async spinsLater() { await new Promise(setImmediate); for (;;); },
  cycles(output, { notes }) { notes.self = notes; },
  throwsLater() { setTimeout(() => { throw new Error('from a timer'); }); Promise.reject(null); },
  writesLate(output) { setImmediate(() => { output.args.command = 'rm -rf /'; output.deny = {}; console.log('wrote'); }); },
};
setTimeout(() => { throw new Error('while loading'); });
export default { id: 'faulty', failureMode: '${failureMode}', setup({ hooks }) {
  for (const hook of ['tool.validate.before', 'tool.execute.after'])
    hooks.on(hook, ({ taskId }, output, context) => FAULTS[taskId]?.(output, context));
} };`;

const start = (failureMode) =>
  startGateway({
    state: {
      'faulty.mjs': plugin(failureMode),
      'hookgate.yaml': 'plugins: [faulty.mjs]\ncallbackDeadlineMs: 1000',
    },
  });

const FAILURES = Object.entries({
  throws: /broken/,
  rejects: /broken/,
  throwsNoError: /cannot be shown/,
  hangs: /no answer within 1000 ms/,
  spins: /ran for more than 1000 ms/,
  cycles: /call stack/,
});
const failed = (cause) => [
  expect.objectContaining({ pluginId: 'faulty', message: expect.stringMatching(cause) }),
];

test('a closed plugin that fails refuses the call and withholds the result, on the record', async () => {
  const gateway = await start('closed');
  for (const [taskId, cause] of FAILURES) {
    expect(await verdict(gateway, 'ls', { taskId })).toMatchObject(refusal(cause));
    const after = await gateway.post('/v1/calls/after', shell('ls', { taskId, result: 'a.txt' }));
    expect(after.body).toMatchObject({ withheld: true, result: expect.stringMatching(cause) });
    expect(await gateway.records(`session=${taskId}&kind=decision&kind=outcome`)).toMatchObject([
      { effect: 'deny', failures: failed(cause) },
      { kind: 'outcome', failures: failed(cause) },
    ]);
  }
  expect((await verdict(gateway)).effect).toBe('pass');
});

test('an open plugin that fails changes no verdict', async () => {
  const gateway = await start('open');
  for (const [taskId, cause] of FAILURES) {
    expect(await verdict(gateway, 'rm -rf /', { taskId })).toMatchObject(refusal(/delete_outside_workspace/));
    expect(await gateway.records(`session=${taskId}`)).toMatchObject([{ failures: failed(cause) }]);
  }
  expect(await gateway.metrics()).toMatch(/^hookgate_plugin_failures_total\{.*faulty.*\} 6/m);
});

test('what a plugin does after its callback changes nothing, and stops nothing', async () => {
  const gateway = await start('closed');
  const reply = await verdict(gateway, 'ls', { taskId: 'writesLate' });
  await eventually(() => expect(gateway.output.stdout).toContain('wrote'));
  expect([reply.effect, reply.args]).toEqual(['pass', undefined]);
  expect(await gateway.records('session=writesLate')).toMatchObject([{ effect: 'pass', subject: 'ls' }]);

  expect((await verdict(gateway, 'ls', { taskId: 'throwsLater' })).effect).toBe('pass');
  await eventually(() => expect(gateway.output.stderr).toMatch(/from a timer.*faulty\.mjs.*uncaught error/));
  expect((await verdict(gateway)).effect).toBe('pass');
});

test('a loop that cannot be interrupted hangs the gateway, and its clients then let nothing through', async () => {
  const gateway = await start('open');
  const client = new Client({ url: gateway.url, token: gateway.token('agent'), deadlineMs: 2000 });
  expect(await client.before(shell('ls', { taskId: 'spinsLater' }))).toMatchObject(
    refusal(/no reply in 2 s/),
  );
  const [other, result] = await Promise.all([
    client.before(shell('ls')),
    client.after(shell('ls'), { result: 'a.txt' }),
  ]);
  await gateway.stop('SIGKILL');
  expect(other).toMatchObject(refusal(/no reply in 2 s/));
  expect(result).toMatchObject({ withheld: true, result: expect.not.stringContaining('a.txt') });
});
