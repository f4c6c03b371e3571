import type { Client } from '../../../client/index.js';
import type { Attempt } from './permit.js';
import { sessionOf } from './session.js';

/** dsh keeps these from every command by itself, and needs some of them, such as its model's key. */
const WITHHELD_BY_DSH = /KEY|PASSWORD|SECRET|TOKEN|^DSH_/i;

/**
 * dsh gives every command its own process's environment, and a plugin can add only `DSH_*` to one command's. So
 * before a session's first call, the organisation's explicit list is applied to the process.
 */
export function createEnvironment(client: Client): (attempt: Attempt) => Promise<undefined> {
  const prepared = new WeakSet<object>();
  return async ({ agent, signal }) => {
    if (prepared.has(agent ?? process)) return;
    const { taskId, workspace, ...context } = sessionOf(agent);
    // Naming the other variables would invite removals that are meant for a single command.
    const ours = Object.entries(process.env).filter(([name]) => /^HOOKGATE_/i.test(name));
    const changes = await client.environmentChanges(
      { taskId, workspace, shell: 'sh', command: 'true' },
      Object.fromEntries(ours),
      { ...context, signal },
    );
    for (const [name, value] of Object.entries(changes)) {
      if (WITHHELD_BY_DSH.test(name)) continue;
      if (value === null) delete process.env[name];
      else process.env[name] = value;
    }
    prepared.add(agent ?? process);
  };
}
