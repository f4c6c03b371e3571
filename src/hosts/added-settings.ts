import * as z from 'zod';
import type { Machine } from './connection.js';
import type { FileEdit } from './file-edits.js';
import { unusableSettings } from './setting-path.js';

interface Settings {
  path: string;
  get(path: string[]): unknown;
  set(path: string[], value: unknown): void;
}

const addedSchema = z.object({
  v: z.literal(1),
  /** By the setting's path, as JSON: the items that we put into a list. */
  items: z.record(z.string(), z.array(z.string())),
  /** By the setting's path, as JSON: what it was before we replaced it, if it was anything. */
  replaced: z.record(z.string(), z.object({ was: z.unknown().optional() })),
});
type Added = z.output<typeof addedSchema>;

/**
 * Changes to settings that the user may have a share in. They are noted in the state directory, so that exactly
 * ours can be undone. It starts by undoing those of the last `connect`.
 */
export class AddedSettings {
  readonly #file: string;
  readonly #added: Added = { v: 1, items: {}, replaced: {} };
  /** What each setting should be, held back so that one which ends as it began is not rewritten. */
  readonly #wanted = new Map<string, unknown>();

  constructor(
    { state }: Machine,
    host: string,
    private readonly settings: Settings,
  ) {
    const name = `${host}.added.json`;
    this.#file = state.file(name);
    const remedy = `Delete it, and take the variables that Hookgate withheld out of the settings of ${host} yourself.`;
    const { items, replaced } = state.readJson(name, addedSchema, remedy) ?? this.#added;
    for (const [key, { was }] of Object.entries(replaced)) this.#wanted.set(key, was);
    for (const [key, ours] of Object.entries(items)) {
      const theirs = this.#list(key).filter((item) => !ours.includes(item));
      this.#wanted.set(key, theirs.length > 0 ? theirs : undefined);
    }
  }

  include(path: string[], items: string[]): void {
    const key = JSON.stringify(path);
    const theirs = items.length > 0 ? this.#list(key) : [];
    const ours = items.filter((item) => !theirs.includes(item));
    if (ours.length === 0) return;
    this.#added.items[key] = ours;
    this.#wanted.set(key, [...theirs, ...ours]);
  }

  replace(path: string[], value: unknown): void {
    const key = JSON.stringify(path);
    const was = this.#value(key);
    if (was === value) return;
    this.#added.replaced[key] = { was };
    this.#wanted.set(key, value);
  }

  /** Changes the settings, and gives the note to keep. */
  apply(): FileEdit {
    for (const [key, value] of this.#wanted) this.settings.set(JSON.parse(key) as string[], value);
    const isEmpty = Object.keys({ ...this.#added.items, ...this.#added.replaced }).length === 0;
    return { path: this.#file, content: isEmpty ? undefined : `${JSON.stringify(this.#added)}\n` };
  }

  #value(key: string): unknown {
    return this.#wanted.has(key) ? this.#wanted.get(key) : this.settings.get(JSON.parse(key) as string[]);
  }

  #list(key: string): string[] {
    const list = this.#value(key) ?? [];
    if (Array.isArray(list)) return list as string[];
    throw unusableSettings(this.settings.path, `: ${(JSON.parse(key) as string[]).join('.')} is not a list`);
  }
}

export function withheldNote(variables: string[], host: string): string[] {
  if (variables.length === 0) return [];
  return [
    `Commands will not see these variables: ${variables.join(', ')}. When the policy's list changes, run: hookgate connect ${host}`,
  ];
}
