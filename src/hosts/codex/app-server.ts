import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { VERSION } from '../../package.js';
import type { Machine } from '../connection.js';

interface ListedHook {
  command?: string;
  eventName: string;
  enabled: boolean;
  trustStatus: string;
}

interface HookListing {
  hooks: ListedHook[];
  warnings: string[];
  errors: { message: string }[];
}

const TIMEOUT_MS = 20_000;
const QUIET = ['-c', 'analytics.enabled=false', '-c', 'features.plugins=false', '-c', 'features.apps=false'];

/** The hooks that Codex itself would load in `machine.cwd`, or `undefined` if it does not say. */
export async function listHooks(program: string, { env, cwd }: Machine): Promise<HookListing | undefined> {
  const child = spawn(program, [...QUIET, 'app-server'], {
    env,
    cwd,
    stdio: ['pipe', 'pipe', 'ignore'],
    timeout: TIMEOUT_MS,
  });
  for (const source of [child, child.stdin]) source.on('error', () => {});
  const send = (message: object) => child.stdin.write(`${JSON.stringify(message)}\n`);
  try {
    send({ id: 1, method: 'initialize', params: { clientInfo: { name: 'hookgate', version: VERSION } } });
    send({ method: 'initialized' });
    send({ id: 2, method: 'hooks/list', params: { cwds: [cwd] } });
    for await (const line of createInterface(child.stdout)) {
      const { id, result } = JSON.parse(line) as { id?: number; result?: { data?: HookListing[] } };
      if (id === 2) return result?.data?.[0];
    }
    return undefined;
  } catch {
    return undefined;
  } finally {
    child.stdin.end();
    child.kill();
  }
}
