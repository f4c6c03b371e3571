// Usage: node test/bench/memory.js [--commands FILE]
// The gateway's resident memory over 500,000 calls from 50,000 sessions. About 1.5 GB go to a temporary directory.
import { setTimeout as sleep } from 'node:timers/promises';
import { inParallel, shellCommands, startGateway } from './support.js';

const CALLS = 500_000;
const SESSIONS = 50_000;
const STEPS = 10;
const REST_MS = 45_000;

const commands = shellCommands();
const gateway = await startGateway();
const megabytes = async (name) => Math.round((await gateway.metric(name)) / 1e6);
const measure = async () => ({
  'resident MB': await megabytes('process_resident_memory_bytes'),
  'heap MB': await megabytes('nodejs_heap_size_used_bytes'),
});

const rows = { idle: await measure() };
for (let done = 0; done < CALLS;) {
  await inParallel(CALLS / STEPS, (index) => {
    const call = done + index;
    const { command, cwd, home } = commands[call % commands.length];
    // Sessions come and go, as they do in life: each makes its calls among those of a hundred others.
    const session = Math.floor(call / ((100 * CALLS) / SESSIONS)) * 100 + (call % 100);
    const ids = { taskId: `session-${session}`, callId: `call-${call}` };
    return gateway.read('/v1/calls/before', {
      tool: 'shell',
      args: { command },
      workspace: cwd,
      home,
      canPrompt: true,
      ...ids,
    });
  });
  done += CALLS / STEPS;
  rows[`${done} calls`] = await measure();
}
await sleep(REST_MS);
rows['after a rest'] = await measure();
await gateway.stop();
console.table(rows);
