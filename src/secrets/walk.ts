import type { Span } from './detect.js';
import { kindNamedBy } from './names.js';
import { argumentReader, secretInField } from './position.js';

/** `suspect` is the part of `text` that its place in the data marks as a secret. */
export type Rewrite = (text: string, suspect?: Span) => string;

type Fields = Record<string, unknown>;

/** Rewrites every string and key of a JSON value, and copies only the containers that change. */
export function rewriteStrings(value: unknown, rewrite: Rewrite, name = '', owner?: Fields): unknown {
  if (typeof value === 'string') return rewrite(value, secretInField(name, value));
  if (typeof value === 'number' && value > 999 && kindNamedBy(name) === 'password') {
    const digits = String(value);
    const rewritten = rewrite(digits, secretInField(name, digits));
    return rewritten === digits ? value : rewritten;
  }
  if (typeof value !== 'object' || value === null) return value;
  return Array.isArray(value)
    ? rewriteList(value, rewrite, name, owner)
    : rewriteFields(value as Fields, rewrite, name);
}

function rewriteList(list: unknown[], rewrite: Rewrite, name: string, owner?: Fields): unknown[] {
  if (list.length === 0) return list;
  const program = owner?.program ?? owner?.command;
  const secretInArgument = argumentReader(typeof program === 'string' ? program : undefined);
  let copy: unknown[] | undefined;
  for (const [index, item] of list.entries()) {
    const rewritten =
      typeof item === 'string'
        ? rewrite(item, secretInField(name, item) ?? secretInArgument(item))
        : rewriteStrings(item, rewrite, name);
    if (!Object.is(rewritten, item)) (copy ??= [...list])[index] = rewritten;
  }
  return copy ?? list;
}

function rewriteFields(fields: Fields, rewrite: Rewrite, name: string): Fields {
  const keys = Object.keys(fields);
  let entries: [string, unknown][] | undefined;
  for (const [index, key] of keys.entries()) {
    const item = fields[key];
    // `{name: 'PASSWORD', value}` and `{password: {value}}` name their value from outside.
    const itemName = key !== 'value' ? key : typeof fields.name === 'string' ? fields.name : name;
    const rewrittenKey = rewrite(key);
    const rewritten = rewriteStrings(item, rewrite, itemName, fields);
    if (rewrittenKey !== key || !Object.is(rewritten, item))
      (entries ??= Object.entries(fields))[index] = [rewrittenKey, rewritten];
  }
  // Unlike assignment, this keeps a `__proto__` key as data.
  return entries ? Object.fromEntries(entries) : fields;
}
