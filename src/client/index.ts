/**
 * The client that in-host plugins are bundled with. It imports only Node's own modules, reads no environment
 * variable but the home, and does nothing that can fail until it is asked something.
 */
import { homedir } from 'node:os';
import type { Effect, Finding } from '../hooks/finding.js';
import type { HookInput, HookOutput, PluginHookName, ToolResult } from '../hooks/schemas.js';
import { HOOK_OUTPUTS, REPLIES, type Check } from './replies.js';
import { reasonOf, Transport, wasTooMuch, type Address } from './transport.js';

export { GatewayError, isObject, tokenPath, wasTooMuch } from './transport.js';

export interface ClientSettings extends Address {
  host?: string;
  user?: string;
  home?: string;
}

export interface Call {
  tool: string;
  args?: unknown;
  taskId?: string;
  callId?: string;
  workspace?: string;
  cwd?: string;
}

export interface Outcome extends Partial<ToolResult> {
  exitCode?: number | null;
  durationMs?: number;
  /** The model gets the result as it is, whatever the gateway replies. */
  resultIsFinal?: boolean;
}

export interface Verdict<Possible extends Effect = Effect> {
  effect: Possible;
  message?: string;
  findings: Finding[];
  /** Absent when the gateway gave no verdict, and the client refused for that reason. */
  callKey?: string;
  /** Present when a plugin changed the arguments. These were judged, so these must run. */
  args?: unknown;
  /** Present when the call went to Hookgate's approver. */
  approval?: { granted: boolean; id?: string };
}

export interface CheckedResult extends ToolResult {
  changed: boolean;
  withheld: boolean;
}

export interface Explanation {
  effect: Effect;
  findings: Finding[];
  input: Record<string, unknown>;
}

/** A hook's output as JSON carries it. */
export type WireOutput<Hook extends PluginHookName> = Hook extends 'shell.env'
  ? { env: Record<string, string | null> }
  : Hook extends 'tool.definition'
    ? { description: string; parameters: Record<string, unknown> }
    : HookOutput<Hook>;

interface Cancellable {
  signal?: AbortSignal;
}

export interface HookOptions extends Cancellable {
  /** The call's arguments, for a hook that does not carry them. */
  args?: unknown;
  cwd?: string;
}

/** What the model reads when a call is refused for want of a verdict. */
export const refusalFor = (failure: unknown) => `Hookgate refused this call: ${reasonOf(failure)}`;

/** What the model reads in place of a result that could not be checked. */
export const withheldFor = (failure: unknown): CheckedResult => ({
  status: 'error',
  result: `The tool ran, but Hookgate withholds its result: ${reasonOf(failure)}`,
  changed: true,
  withheld: true,
});

/** Stands for each value in `environmentChanges` and `headerChanges`. */
const UNSENT = '[not sent]';
const namesOf = (values: Record<string, unknown>) =>
  Object.fromEntries(
    Object.keys(values).flatMap((name) => (values[name] === undefined ? [] : [[name, UNSENT]])),
  );
const changesIn = <Value>(values: Record<string, Value>) =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => value !== UNSENT));

export class Client {
  readonly #transport: Transport;
  readonly #claim: Pick<ClientSettings, 'host' | 'user' | 'home'>;

  constructor({ host, user, home, ...address }: ClientSettings) {
    this.#transport = new Transport(address);
    // Settings that serve every account name no home, and a shared gateway's own is not the user's.
    this.#claim = { host, user, home: home ?? (address.tokenFile?.startsWith('~/') ? homedir() : undefined) };
  }

  /** Never rejects: any failure is a `deny`. Gives `ask` only with `canPrompt`. */
  before(call: Call, { canPrompt, signal }: Cancellable & { canPrompt?: boolean } = {}) {
    const fits = canPrompt ? REPLIES.beforeWithPrompt : REPLIES.before;
    return this.#verdict<'deny' | 'ask' | 'pass'>('before', { ...call, canPrompt }, fits, signal);
  }

  /** The host is about to prompt its user. Leave the prompt alone on `ask` and `pass`. Never rejects. */
  permission(call: Call, { signal }: Cancellable = {}) {
    return this.#verdict<Effect>('permission', call, REPLIES.permission, signal);
  }

  /** Gives the result that the model may read. Never rejects: any failure withholds the result. */
  async after(call: Call, outcome: Outcome, { signal }: Cancellable = {}): Promise<CheckedResult> {
    const report = (body: object) =>
      this.#post<CheckedResult>('/v1/calls/after', body, REPLIES.after, signal);
    // The result goes last: of a body that is past a limit, the gateway reads what comes before it.
    const { result, resultObject, ...known } = outcome;
    try {
      const checked = await report({ ...call, ...known, omitUnchanged: true, result, resultObject });
      return checked.changed
        ? checked
        : { ...checked, result: result ?? '', ...(resultObject && { resultObject }) };
    } catch (failure) {
      const unreadable = reasonOf(failure).slice(0, 200);
      if (wasTooMuch(failure))
        await report({ ...call, ...known, args: undefined, unreadable }).catch(() => {});
      return withheldFor(failure);
    }
  }

  /** A dry run. This and the methods below reject with a `GatewayError`. */
  check(call: Call, { signal }: Cancellable = {}): Promise<Explanation> {
    return this.#post('/v1/check', call, REPLIES.check, signal);
  }

  /** Fires one hook. */
  async hook<Hook extends PluginHookName>(
    hook: Hook,
    input: HookInput<Hook>,
    output?: Partial<WireOutput<Hook>>,
    { signal, ...context }: HookOptions = {},
  ): Promise<WireOutput<Hook>> {
    const body = { input, context: { ...this.#claim, ...context }, output };
    const reply = await this.request(`/v1/hooks/${hook}`, body, { signal });
    if (!HOOK_OUTPUTS[hook](reply.output)) throw this.#transport.unreadable();
    return reply.output as WireOutput<Hook>;
  }

  /** Fires `shell.env` with only the names in `env`. Gives the variables to set, and `null` for those to remove. */
  async environmentChanges(
    input: HookInput<'shell.env'>,
    env: Record<string, string | undefined>,
    options?: HookOptions,
  ): Promise<Record<string, string | null>> {
    return changesIn((await this.hook('shell.env', input, { env: namesOf(env) }, options)).env);
  }

  /** Fires `chat.headers` with only the names in `headers`. Gives those to set, and `null` for those to remove. */
  async headerChanges(
    input: HookInput<'chat.headers'>,
    headers: Record<string, unknown>,
    options?: HookOptions,
  ): Promise<Record<string, string | null>> {
    const sent = namesOf(headers);
    const reply = await this.hook('chat.headers', input, { headers: sent }, options);
    const removed = Object.fromEntries(Object.keys(sent).map((name) => [name, null]));
    return changesIn({ ...removed, ...reply.headers });
  }

  /** Sends `body` as it is in a POST, or without one a GET. The caller checks the reply's shape. */
  request(path: string, body?: unknown, { signal }: Cancellable = {}): Promise<Record<string, unknown>> {
    return this.#transport.request(path, body, signal);
  }

  close(): void {
    this.#transport.close();
  }

  #verdict<Possible extends Effect>(stage: string, body: object, fits: Check, signal?: AbortSignal) {
    return this.#post<Verdict<Possible>>(`/v1/calls/${stage}`, body, fits, signal).catch(
      (failure: unknown): Verdict<Possible | 'deny'> => ({
        effect: 'deny',
        message: refusalFor(failure),
        findings: [],
      }),
    );
  }

  async #post<Reply>(path: string, body: object, fits: Check, signal?: AbortSignal): Promise<Reply> {
    const reply = await this.request(path, { ...this.#claim, ...body, ...this.#claim }, { signal });
    if (!fits(reply)) throw this.#transport.unreadable();
    return reply as Reply;
  }
}
