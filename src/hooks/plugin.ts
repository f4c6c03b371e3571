import type { HookContext } from './context.js';
import type { Effect } from './finding.js';
import type { HookInput, HookOutput, PluginHookName } from './schemas.js';

type MaybeAsync<Value> = Value | Promise<Value>;

/** When a callback fails, `open` drops its changes and goes on; `closed` fails the hook. */
export type FailureMode = 'open' | 'closed';

export interface Registration {
  dispose(): Promise<void>;
}

/** Acts by changing `output`. Its return value is not used. */
export type HookCallback<Hook extends PluginHookName> = (
  input: Readonly<HookInput<Hook>>,
  output: HookOutput<Hook>,
  context: HookContext,
) => unknown;

export interface PluginFailure {
  pluginId: string;
  hook: PluginHookName;
  failureMode: FailureMode;
  message: string;
}

/** An approver's answer to an ask. */
export interface Approval {
  granted: boolean;
  id?: string;
  /** Told to the model when the call is not granted. */
  message?: string;
}

/** How one hook, or one call's whole way through the pipeline, ended. */
export interface SettlementOf<Hook extends PluginHookName> {
  hook: Hook;
  input: HookInput<Hook>;
  output: HookOutput<Hook>;
  /** The output before any callback ran. */
  initialOutput: HookOutput<Hook>;
  context: HookContext;
  /** What was finally decided. An ask that nobody could answer is a `deny`. Hooks that cannot refuse `pass`. */
  effect: Effect;
  /** Why the call is refused or asked about, written for the model and the user. */
  message?: string;
  approval?: Approval;
  failures: PluginFailure[];
  /** When the first callback began, on the clock of `performance.now()`. */
  startedAt: number;
}

/** Narrows on `hook`. */
export type Settlement = { [Hook in PluginHookName]: SettlementOf<Hook> }[PluginHookName];

export type Observer = (settlement: Readonly<Settlement>) => MaybeAsync<void>;
export type Approver = (pending: Readonly<Settlement>) => MaybeAsync<Approval>;

export interface PluginContext {
  pluginId: string;
  /** The folder that holds the plugin's file. */
  pluginDir: string;
  /** The gateway's state directory. */
  configDir: string;
  options: Readonly<Record<string, unknown>>;
  hooks: {
    on<Hook extends PluginHookName>(
      name: Hook,
      callback: HookCallback<Hook>,
      options?: { failureMode?: FailureMode },
    ): Registration;
    /** Sees every final result, failures included. The reply waits for it. */
    observe(observer: Observer, options?: { failureMode?: FailureMode }): Registration;
    /** Answers the asks that the host cannot show. There can be only one approver. */
    approve(approver: Approver): Registration;
  };
}

export type Cleanup = (() => unknown) | { dispose(): unknown };

export interface Plugin {
  id: string;
  /** When given, it must include `hook`. */
  capabilities?: readonly string[];
  failureMode?: FailureMode;
  /** Checks `options` before `setup` runs. */
  configSchema?: { safeParse(options: unknown): { success: boolean; data?: unknown; error?: unknown } };
  displayName?: string;
  version?: string;
  apiVersion?: 1;
  setup(ctx: PluginContext): MaybeAsync<Cleanup | void>;
}

/** Adds types, and nothing else: a plain object behaves the same. */
export function definePlugin(plugin: Plugin): Plugin {
  return plugin;
}
