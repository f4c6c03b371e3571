import { expect, test } from 'vitest';
import { parseLines } from '../audit/support.js';
import { scratchMachine } from '../support/cli.js';
import { startGateway } from '../support/gateway.js';
import { expectIntact, verdict } from './support.js';

const KILLS = 50;
const AGENTS = 16;

test('after 50 kills under load, every answered call is in the log, which verifies', async () => {
  const machine = scratchMachine();
  const answered = new Map();
  let sent = 0;
  for (let round = 0; round < KILLS; round++) {
    const gateway = await startGateway({ machine });
    const killAt = answered.size + 1 + ((round * 37) % 60);
    async function agent() {
      for (;;) {
        const command = `${sent % 5 ? 'echo' : 'rm -rf / #'} ${sent++}`;
        const reply = await verdict(gateway, command).catch(() => undefined);
        if (!reply) return;
        answered.set(reply.callKey, `${reply.effect} ${command}`);
        if (answered.size === killAt) setTimeout(() => gateway.child.kill('SIGKILL'), round % 7);
      }
    }
    await Promise.all(Array.from({ length: AGENTS }, agent));
    await gateway.stop('SIGKILL');
  }

  const records = parseLines((await machine.hookgate('audit', 'export')).stdout);
  const logged = new Map(records.map(({ callKey, effect, subject }) => [callKey, `${effect} ${subject}`]));
  expect(answered.size).toBeGreaterThan(KILLS * 20);
  expect([...answered].filter(([callKey, call]) => logged.get(callKey) !== call)).toEqual([]);
  await expectIntact(machine);
}, 400_000);
