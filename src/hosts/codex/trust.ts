import { hash } from 'node:crypto';
import { canonicalJson } from '../../audit/canonical-json.js';
import type { Handler, HookSettings } from '../hook-settings.js';
import type { TomlSettings } from '../toml-settings.js';

const snakeCase = (event: string) => event.replaceAll(/\B[A-Z]/g, '_$&').toLowerCase();

/** Codex skips a hook, without a word, unless its config holds this digest of it. `doctor` has Codex confirm it. */
function trustedHash(event: string, handler: Handler): string {
  const identity = { event_name: snakeCase(event), hooks: [{ async: false, ...handler }] };
  return `sha256:${hash('sha256', canonicalJson(identity))}`;
}

/** Each handler of `event`, with the path of its trust record in the config. */
export function trustRecords(hooks: HookSettings, event: string) {
  return hooks.places(event).map(({ group, index, ours, handler }) => ({
    ours,
    hash: trustedHash(event, handler),
    path: ['hooks', 'state', `${hooks.path}:${snakeCase(event)}:${group}:${index}`],
  }));
}

/**
 * Sets our handler and trusts it. Records go by position, so those of the user's own hooks move along when ours
 * is taken out in front of them.
 */
export function setTrustedHandler(
  hooks: HookSettings,
  config: TomlSettings,
  event: string,
  handler: Handler | undefined,
): void {
  const before = trustRecords(hooks, event);
  hooks.setHandler(event, handler);
  const after = trustRecords(hooks, event);
  const theirs = before.filter(({ ours }) => !ours).map(({ path }) => config.get(path) as object | undefined);

  const wanted = new Map(before.map(({ path }) => [path.at(-1) as string, {}]));
  for (const record of after)
    wanted.set(
      record.path.at(-1) as string,
      record.ours ? { trusted_hash: record.hash } : (theirs.shift() ?? {}),
    );
  for (const [key, record] of wanted) {
    const path = ['hooks', 'state', key];
    const fields = new Map(Object.entries(record));
    for (const field of Object.keys({ ...record, ...(config.get(path) as object | undefined) }))
      config.set([...path, field], fields.get(field));
  }
}
