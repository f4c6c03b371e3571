import * as z from 'zod';
import { HookgateError, messageOf } from '../errors.js';
import { describeIssues } from '../support/validate.js';
import { withinDeadline } from './deadline.js';
import { interruptAfter } from '../support/interrupt.js';
import type {
  Approver,
  FailureMode,
  HookCallback,
  Observer,
  Plugin,
  PluginContext,
  Registration,
} from './plugin.js';
import { isHookName, OPENDESK_PLUGIN_HOOK_NAMES, type PluginHookName } from './schemas.js';

const SETUP_DEADLINE_MS = 30_000;

const failureModeSchema = z.enum(['open', 'closed']).optional();

const pluginSchema = z.object({
  id: z.string().regex(/^[A-Za-z][\w.-]*$/, 'must be a letter followed by letters, digits, ".", "_" or "-"'),
  capabilities: z.array(z.string()).optional(),
  failureMode: failureModeSchema,
  setup: z.function(),
});

export interface Listener<Callback> {
  pluginId: string;
  failureMode: FailureMode;
  callback: Callback;
}

type Callbacks = { [Hook in PluginHookName]: HookCallback<Hook> } & {
  observer: Observer;
  approver: Approver;
};
type Undo = () => unknown;

export type PluginSettings = Partial<Pick<PluginContext, 'pluginDir' | 'configDir' | 'options'>> & {
  /** How long a callback may keep the thread before its first `await`. */
  interruptAfterMs?: number;
};

/** The active plugins, and what each has registered. */
export class PluginRegistry {
  /** In order of activation. */
  readonly #undoByPlugin = new Map<string, Undo[]>();
  /** A list is replaced and never edited, so a call in flight keeps the one that it started with. */
  readonly #listeners = new Map<keyof Callbacks, Listener<unknown>[]>();

  constructor(private readonly onCleanupError: (pluginId: string, error: unknown) => void) {}

  listeners<Name extends keyof Callbacks>(name: Name): readonly Listener<Callbacks[Name]>[] {
    return (this.#listeners.get(name) ?? []) as Listener<Callbacks[Name]>[];
  }

  /** Runs a plugin's `setup`. If that fails, whatever it had registered is released. */
  async activate(plugin: Plugin, settings: PluginSettings = {}): Promise<Registration> {
    const shape = pluginSchema.safeParse(plugin);
    if (!shape.success)
      throw new HookgateError('plugin_failed', `Not a plugin: ${describeIssues(shape.error, ['plugin'])}`);
    const { id } = plugin;
    if (this.#undoByPlugin.has(id))
      throw new HookgateError('plugin_failed', `Two plugins have the id "${id}".`);

    const undo: Undo[] = [];
    this.#undoByPlugin.set(id, undo);
    try {
      const cleanup = await withinDeadline(
        plugin.setup(this.#contextFor(plugin, settings, undo)),
        SETUP_DEADLINE_MS,
      );
      if (typeof cleanup === 'function') undo.push(cleanup);
      else if (typeof cleanup?.dispose === 'function') undo.push(() => cleanup.dispose());
    } catch (cause) {
      await this.#deactivate(id);
      throw new HookgateError('plugin_failed', `Plugin "${id}" failed in setup: ${messageOf(cause)}`, {
        cause,
      });
    }
    return { dispose: () => this.#deactivate(id) };
  }

  async dispose(): Promise<void> {
    for (const id of [...this.#undoByPlugin.keys()].toReversed()) await this.#deactivate(id);
  }

  async #deactivate(id: string): Promise<void> {
    const undo = this.#undoByPlugin.get(id) ?? [];
    this.#undoByPlugin.delete(id);
    for (const step of undo.toReversed()) {
      try {
        await withinDeadline(step(), SETUP_DEADLINE_MS);
      } catch (error) {
        this.onCleanupError(id, error);
      }
    }
  }

  #contextFor(plugin: Plugin, settings: PluginSettings, undo: Undo[]): PluginContext {
    const register = (name: keyof Callbacks, callback: unknown, chosenMode?: FailureMode): Registration => {
      if (plugin.capabilities && !plugin.capabilities.includes('hook'))
        throw new Error('plugin.capability_not_declared:hook');
      if (typeof callback !== 'function') throw new Error(`plugin.hook_callback_invalid:${name}`);
      if (!failureModeSchema.safeParse(chosenMode).success)
        throw new Error('failureMode must be "open" or "closed"');
      if (this.#undoByPlugin.get(plugin.id) !== undo)
        throw new Error(`Plugin "${plugin.id}" is no longer active`);

      const { interruptAfterMs } = settings;
      const listener = {
        pluginId: plugin.id,
        failureMode: chosenMode ?? plugin.failureMode ?? 'open',
        callback: interruptAfterMs
          ? (...args: unknown[]): unknown => interruptAfter(interruptAfterMs, () => callback(...args))
          : callback,
      };
      // A late registration keeps its plugin's place, so that the policy always sees final arguments.
      const order = [...this.#undoByPlugin.keys()];
      const listeners = [...this.listeners(name), listener];
      this.#listeners.set(
        name,
        listeners.toSorted((a, b) => order.indexOf(a.pluginId) - order.indexOf(b.pluginId)),
      );

      const dispose = async () => {
        this.#listeners.set(
          name,
          this.listeners(name).filter((other) => other !== listener),
        );
      };
      undo.push(dispose);
      return { dispose };
    };

    return {
      pluginId: plugin.id,
      pluginDir: settings.pluginDir ?? '',
      configDir: settings.configDir ?? '',
      options: Object.freeze(checkedOptions(plugin, { ...settings.options })),
      hooks: {
        on: (name, callback, options) => {
          if (!isHookName(name)) {
            throw new Error(
              `plugin.hook_unknown:${String(name)} (the hooks are ${OPENDESK_PLUGIN_HOOK_NAMES.join(', ')})`,
            );
          }
          return register(name, callback, options?.failureMode);
        },
        observe: (observer, options) => register('observer', observer, options?.failureMode),
        approve: (approver) => {
          const [current] = this.listeners('approver');
          if (current) throw new Error(`There is already an approver: plugin "${current.pluginId}"`);
          return register('approver', approver, 'closed');
        },
      },
    };
  }
}

function checkedOptions(plugin: Plugin, options: Record<string, unknown>): Record<string, unknown> {
  const checked = plugin.configSchema?.safeParse(options);
  if (checked && !checked.success) throw new Error(`its options are not valid: ${messageOf(checked.error)}`);
  return (checked?.data as Record<string, unknown> | undefined) ?? options;
}
