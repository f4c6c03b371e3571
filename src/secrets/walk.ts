import { kindNamedBy } from './names.js';
import { argumentReader, secretOfKind } from './position.js';
import { findKeyLines } from './private-key.js';
import type { Span } from './span.js';

/** `suspect` is the part of `text` that its place in the data marks as a secret. */
export type Rewrite = (text: string, suspect?: Span) => string;

type Fields = Record<string, unknown>;

/** Rewrites every string and key of a JSON value, and copies only the containers that change. */
export function rewriteStrings(value: unknown, rewrite: Rewrite, name = '', owner?: Fields): unknown {
  if (typeof value === 'string') return rewrite(value, secretOfKind(kindNamedBy(name), value));
  if (typeof value === 'number' && value > 999 && kindNamedBy(name) === 'password') {
    const digits = String(value);
    const rewritten = rewrite(digits, secretOfKind('password', digits));
    return rewritten === digits ? value : rewritten;
  }
  if (typeof value !== 'object' || value === null) return value;
  if (!Array.isArray(value)) return rewriteFields(value as Fields, rewrite, name);
  return value.length === 0 ? value : rewriteList(rewriteKeyLines(value, rewrite), rewrite, name, owner);
}

function lineOf(item: unknown): string {
  const line = typeof item === 'string' ? item : (item as Fields | null | undefined)?.text;
  return typeof line === 'string' ? line : '';
}

/** Some hosts give a file as a list of lines, or of `{text}`, and no line of a private key tells alone. */
function rewriteKeyLines(list: unknown[], rewrite: Rewrite): unknown[] {
  if (!list.some((item) => lineOf(item).includes('PRIVATE KEY'))) return list;
  let copy: unknown[] | undefined;
  for (const [index, part] of findKeyLines(list.map(lineOf))) {
    const item = list[index];
    const text = rewrite(lineOf(item), part);
    if (text !== lineOf(item))
      (copy ??= [...list])[index] = typeof item === 'string' ? text : { ...(item as Fields), text };
  }
  return copy ?? list;
}

function rewriteList(list: unknown[], rewrite: Rewrite, name: string, owner?: Fields): unknown[] {
  const program = owner?.program ?? owner?.command;
  const secretInArgument = argumentReader(typeof program === 'string' ? program : undefined);
  // A list called `credentials` names them, while one called `set-cookie` holds them.
  const kind = name.endsWith('s') ? undefined : kindNamedBy(name);
  let copy: unknown[] | undefined;
  for (let index = 0; index < list.length; index++) {
    const item = list[index];
    const rewritten =
      typeof item === 'string'
        ? rewrite(item, secretOfKind(kind, item) ?? secretInArgument(item))
        : rewriteStrings(item, rewrite, name);
    if (!Object.is(rewritten, item)) (copy ??= [...list])[index] = rewritten;
  }
  return copy ?? list;
}

/** The facts of a command repeat words of its `args` here, without the neighbours that mark them as secret. */
const TAKEN_FROM_ARGS = new Set(['operands', 'flags', 'values', 'subcommand']);
const LONGEST_OPTION = 40;

/** Rewrites a word, or what follows an option in it, as it was rewritten in the arguments. */
function following(before: unknown, after: unknown, rewrite: Rewrite): Rewrite {
  if (!Array.isArray(before) || !Array.isArray(after)) return rewrite;
  const changes = new Map<string, string>();
  for (const [index, word] of before.entries()) {
    const changed: unknown = after[index];
    if (typeof word !== 'string' || typeof changed !== 'string' || word === changed) continue;
    for (let at = 0; at < LONGEST_OPTION && word.slice(0, at) === changed.slice(0, at); at++)
      changes.set(word.slice(at), changed.slice(at));
  }
  // Otherwise `--token main` would hide every other `main` from the policy.
  for (const word of after) changes.delete(word);
  return (text, suspect) => changes.get(text) ?? rewrite(text, suspect);
}

function rewriteFields(fields: Fields, rewrite: Rewrite, name: string): Fields {
  let entries: [string, unknown][] | undefined;
  const args =
    typeof fields.program === 'string' ? rewriteStrings(fields.args, rewrite, 'args', fields) : undefined;
  const asInArgs = args && args !== fields.args ? following(fields.args, args, rewrite) : rewrite;
  let index = 0;
  for (const key in fields) {
    const item = fields[key];
    // `{name: 'PASSWORD', value}` and `{password: {value}}` name their value from outside.
    const itemName = key !== 'value' ? key : typeof fields.name === 'string' ? fields.name : name;
    const rewrittenKey = rewrite(key);
    const rewritten =
      args && key === 'args'
        ? args
        : rewriteStrings(item, TAKEN_FROM_ARGS.has(key) ? asInArgs : rewrite, itemName, fields);
    if (rewrittenKey !== key || !Object.is(rewritten, item))
      (entries ??= Object.entries(fields))[index] = [rewrittenKey, rewritten];
    index++;
  }
  // Unlike assignment, this keeps a `__proto__` key as data.
  return entries ? Object.fromEntries(entries) : fields;
}
