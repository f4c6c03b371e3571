import { isDeepStrictEqual } from 'node:util';
import type { HookInput, HookOutput } from '../hooks/schemas.js';
import { refusalFor, type Client, type WireOutput } from './index.js';
import { keyOf, Recent } from './recent.js';
import type { GatewayError } from './transport.js';

/** No approver is waited for here, so this need only outlast a callback's deadline. */
const DEADLINE_MS = 6000;
/** After a gateway has hung, so that every tool of every step does not wait for it in turn. */
const PAUSE_MS = 30_000;
/** Hosts offer every definition again at every step. */
const DEFINITION_KEPT_MS = 60_000;

type ChatInput = HookInput<'chat.headers'>;
type Params = HookOutput<'chat.params'>;
type Definition = WireOutput<'tool.definition'>;

const EFFORTS: unknown[] = ['', 'none', 'low', 'medium', 'high', 'max'];

/** Applies changes in place, where `null` removes. */
export function applyChanges(target: Record<string, unknown>, changes: Record<string, string | null>): void {
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) delete target[name];
    else target[name] = value;
  }
}

function changedFields<Fields extends object>(before: Fields, after: Fields | undefined): Partial<Fields> {
  if (!after) return {};
  // As JSON carried it, and in any order of keys.
  const sent = JSON.parse(JSON.stringify(before)) as Record<string, unknown>;
  const differs = ([name, value]: [string, unknown]) => !isDeepStrictEqual(value, sent[name]);
  return Object.fromEntries(Object.entries(after).filter(differs)) as Partial<Fields>;
}

/**
 * The hooks around a request to the model. Without a gateway the request goes out unchanged, because the model
 * is who tells the user why its tools are refused. Only a `closed` plugin's failure stops it.
 */
export class ModelRequests {
  readonly #definitions = new Recent<{ until: number; changes: Partial<Definition> }>();
  #pausedUntil = 0;

  constructor(private readonly client: Client) {}

  /** Changes `headers` in place. */
  async shapeHeaders(input: ChatInput, headers: Record<string, string>): Promise<void> {
    const changes = await this.#ask((signal) => this.client.headerChanges(input, headers, { signal }));
    applyChanges(headers, changes ?? {});
  }

  /** Gives the parameters that changed. `effort` is in the provider's own words. */
  async paramChanges(input: ChatInput, maxTokens: unknown, effort: unknown): Promise<Params> {
    const nearest = effort === 'minimal' ? 'low' : effort === 'xhigh' ? 'max' : effort;
    const sent = {
      maxCompletionTokens: Number.isInteger(maxTokens) && Number(maxTokens) > 0 ? maxTokens : undefined,
      reasoningEffort: EFFORTS.includes(nearest) ? nearest : undefined,
    } as Params;
    return changedFields(
      sent,
      await this.#ask((signal) => this.client.hook('chat.params', input, sent, { signal })),
    );
  }

  /** Gives the parts of a definition that changed. Never rejects, since no host lets this hook refuse. */
  async definitionChanges(
    input: HookInput<'tool.definition'>,
    sent: Definition,
  ): Promise<Partial<Definition>> {
    const key = keyOf(input, sent);
    const kept = this.#definitions.get(key);
    if (kept && kept.until > performance.now()) return kept.changes;
    const reply = await this.#ask((signal) =>
      this.client.hook('tool.definition', input, sent, { signal }),
    ).catch(() => undefined);
    const changes = changedFields(sent, reply);
    if (reply) this.#definitions.set(key, { changes, until: performance.now() + DEFINITION_KEPT_MS });
    return changes;
  }

  async #ask<Reply>(send: (signal: AbortSignal) => Promise<Reply>): Promise<Reply | undefined> {
    if (performance.now() < this.#pausedUntil) return undefined;
    const signal = AbortSignal.timeout(DEADLINE_MS);
    try {
      return await send(signal);
    } catch (failure) {
      if ((failure as GatewayError).code === 'plugin_failed') throw new Error(refusalFor(failure));
      if (signal.aborted) this.#pausedUntil = performance.now() + PAUSE_MS;
      return undefined;
    }
  }
}
