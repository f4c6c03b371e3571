import type { PolicyInput } from './input.js';

const MAX_EXAMPLES = 3;
const MAX_EXAMPLE_CHARACTERS = 200;

export interface Example {
  call: string;
  time: string;
  host: string;
  user: string;
  reason?: string;
  /** The record's place in the audit log. */
  seq?: number;
}

export type Group<Key> = Key & { count: number; examples: Example[] };

/** The input is already free of secrets, so an example made from it is too. */
export function exampleOf(input: PolicyInput, subject?: string): Example {
  const parts = [
    ...input.commands.map(({ program, args }) => [program, ...args].join(' ')),
    ...(input.commands.length > 0
      ? []
      : [
          ...input.files.map(({ op, path }) => `${op} ${path}`),
          ...input.network.map(({ host }) => `${input.tool} ${host}`),
        ]),
  ];
  const named = input.mcp
    ? `${input.mcp.server}/${input.mcp.tool}`
    : (input.skill?.name ?? input.tool ?? input.hook);
  const call = subject || parts.join('; ') || named;
  const shown =
    call.length > MAX_EXAMPLE_CHARACTERS ? `${call.slice(0, MAX_EXAMPLE_CHARACTERS).toWellFormed()}…` : call;
  return { call: shown, time: input.now, host: input.host, user: input.user };
}

/** Counts calls by group, and keeps a few different examples of each. */
export class Tally<Key extends { rule: string }> {
  readonly #groups = new Map<string, Group<Key>>();

  add(key: Key, example: () => Example): void {
    const id = JSON.stringify(key);
    const group = this.#groups.get(id) ?? { ...key, count: 0, examples: [] };
    this.#groups.set(id, group);
    group.count += 1;
    if (group.examples.length === MAX_EXAMPLES) return;
    const added = example();
    if (!group.examples.some(({ call }) => call === added.call)) group.examples.push(added);
  }

  /** The largest first. */
  groups(): Group<Key>[] {
    return [...this.#groups.values()].sort(
      (left, right) => right.count - left.count || left.rule.localeCompare(right.rule),
    );
  }
}
