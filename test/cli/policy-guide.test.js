import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CLI, launch, scratchMachine } from '../support/cli.js';
import { startGateway } from '../support/gateway.js';
import { writeFiles } from '../support/scratch.js';

const LAST_WEEK = [
  'kubectl get pods --context production',
  'kubectl --context=prod-eu logs api',
  'kubectl get pods',
];

/** Leaves an audit and a transcript that both hold last week's calls. */
async function workForAWeek(machine) {
  const gateway = await startGateway({ machine });
  for (const command of LAST_WEEK)
    await gateway.post('/v1/hosts/claude-code', {
      hook_event_name: 'PreToolUse',
      session_id: 's',
      cwd: machine.project,
      tool_name: 'Bash',
      tool_input: { command },
    });
  await gateway.stop();
  const content = LAST_WEEK.map((command, id) => ({
    type: 'tool_use',
    id: `${id}`,
    name: 'Bash',
    input: { command },
  }));
  writeFiles(machine.home, {
    '.claude/projects/p/s.jsonl': JSON.stringify({
      type: 'assistant',
      timestamp: new Date(),
      cwd: machine.project,
      message: { content },
    }),
  });
}

test('every step of the guide does what it says', { timeout: 90_000 }, async () => {
  const machine = scratchMachine();
  await workForAWeek(machine);

  async function run(line) {
    const served = /^hookgate serve (.*)/.exec(line);
    if (served) return (await startGateway({ machine, args: served[1].split(' ') })).output.stdout;
    const script = `hookgate() { node "$0" "$@"; }; ${line}`;
    const { stdout, stderr } = await launch(join(machine.bin, 'bash'), ['-c', script, CLI], {
      env: machine.env,
      cwd: machine.project,
    }).done;
    return stdout + stderr;
  }

  // The exception in the guide must not run out under the test.
  const guide = readFileSync('docs/policy-guide.md', 'utf8').replace('expires: 2030', 'expires: 2130');
  const steps = [...guide.matchAll(/(?:(Replace|Add to) `(\S+)`[^\n]*\n\n)?```\w+\n(.*?)```/gs)];
  expect(steps.length).toBe(guide.match(/^```$/gm).length);
  for (const [, verb, file, block] of steps) {
    if (verb) (verb === 'Replace' ? writeFileSync : appendFileSync)(join(machine.project, file), block);
    for (const [command, ...shown] of verb
      ? []
      : block
          .split(/^\$ /m)
          .slice(1)
          .map((text) => text.trimEnd().split('\n'))) {
      const printed = await run(command);
      for (const line of shown) expect(printed, `after: ${command}`).toContain(line);
    }
  }
});
