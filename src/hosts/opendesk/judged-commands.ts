import { isObject } from '../../client/index.js';
import { keyOf, Recent } from '../../client/recent.js';

interface CallInput {
  taskId: string;
  callId: string;
}

/**
 * A plugin that comes after ours can rewrite a command, or undo our refusal. Only `shell.env` sees the command
 * that will run, and it has no call id, so it looks here for whether that command was let through.
 */
export class JudgedCommands {
  readonly #waiting = new Recent<string | undefined>();
  readonly #permitted = new Recent<{ taskId: string; command: string }>();
  #count = 0;

  /** Notes the arguments that the gateway will judge this call by. */
  carries({ taskId, callId }: CallInput, args: unknown): void {
    this.#waiting.set(keyOf(taskId, callId), commandIn(args));
  }

  judged({ taskId, callId }: CallInput, permitted: boolean): void {
    const command = this.#waiting.get(keyOf(taskId, callId));
    this.#waiting.delete(keyOf(taskId, callId));
    if (permitted && command !== undefined) this.#permitted.set(String(this.#count++), { taskId, command });
  }

  /** Each verdict serves one run. PowerShell may have lost a leading `cd X;` on the way. */
  take(taskId: string | undefined, command: string): boolean {
    for (const [key, judged] of this.#permitted) {
      const same = judged.command === command || judged.command.replace(/^cd [^;]+;\s*/i, '') === command;
      if (same && (taskId === undefined || judged.taskId === taskId)) return this.#permitted.delete(key);
    }
    return false;
  }
}

/** Of a shell call, or of a skill's call that wraps one. */
function commandIn(args: unknown): string | undefined {
  if (!isObject(args)) return undefined;
  let inner = 'skillName' in args ? (args.arguments ?? args.toolArgs ?? args) : args;
  try {
    if (typeof inner === 'string') inner = JSON.parse(inner) as object;
  } catch {
    return undefined;
  }
  return isObject(inner) && typeof inner.command === 'string' ? inner.command : undefined;
}
