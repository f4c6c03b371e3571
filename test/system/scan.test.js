import { expect, test } from 'vitest';
import { scratchMachine } from '../support/cli.js';
import { claudeCode } from './hosts/claude-code.js';

test('scan reads the transcript that the real Claude Code leaves', async () => {
  const machine = scratchMachine({
    home: { 'policy/policy.yaml': 'commands: [{name: no_uname, program: uname, reason: r}]' },
  });
  claudeCode.install(machine);
  await claudeCode.run(machine, [claudeCode.shell('ls'), claudeCode.shell('uname -s')]);

  const { stdout } = await machine.hookgate(
    'scan',
    '--policy',
    `${machine.home}/policy`,
    '--since',
    '1h',
    '--json',
  );
  expect(JSON.parse(stdout)).toMatchObject({
    hosts: [{ host: 'claude-code', transcripts: 1, calls: 2 }, {}, {}],
    rules: [{ rule: 'no_uname', count: 1, examples: [{ call: 'uname -s' }] }],
    unreadableLines: 0,
  });
});
