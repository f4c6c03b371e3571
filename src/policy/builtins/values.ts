/**
 * Rego's values as built-ins see them. JSON would not do: it has no sets, its keys are only strings, and
 * JavaScript would round a time in nanoseconds.
 */
export type Value = null | boolean | string | RegoNumber | Value[] | RegoSet | RegoObject;

export class RegoNumber {
  constructor(readonly text: string) {}
}

export class RegoSet {
  constructor(readonly members: Value[]) {}
}

export class RegoObject {
  constructor(readonly entries: [Value, Value][]) {}
}

/** `this.now` is the time of the input that is being evaluated. */
export type Builtin = (this: { now: string }, ...args: Value[]) => Value;
export type Builtins = Record<string, Builtin>;

/** An argument that a built-in cannot use. As in OPA, the call is then undefined. */
export class BadArgument extends Error {}

export const reject = (): never => {
  throw new BadArgument();
};

export const number = (value: number | bigint) => new RegoNumber(String(value));

export function asString(value: Value | undefined): string {
  if (typeof value !== 'string') throw new BadArgument();
  return value;
}

export function isInteger(value: Value | undefined): value is RegoNumber & { text: `${bigint}` } {
  return value instanceof RegoNumber && /^-?\d+$/.test(value.text);
}

export function asInteger(value: Value | undefined): bigint {
  if (isInteger(value)) return BigInt(value.text);
  if (value instanceof RegoNumber && Number.isInteger(Number(value.text))) return BigInt(Number(value.text));
  throw new BadArgument();
}

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|set\(\)|[\w.+-]+|[[\]{}:]/g;

/** Reads what `opa_value_dump` writes. */
export function parseValue(text: string): Value {
  const tokens = text.match(TOKEN) ?? [];
  let position = 0;
  const accept = (token: string) => tokens[position] === token && ++position > 0;

  function next(): Value {
    if (accept('set()')) return new RegoSet([]);
    if (accept('[')) {
      const items = [];
      while (!accept(']')) items.push(next());
      return items;
    }
    if (accept('{')) {
      const members: Value[] = [];
      const entries: [Value, Value][] = [];
      while (!accept('}')) {
        const key = next();
        if (accept(':')) entries.push([key, next()]);
        else members.push(key);
      }
      return members.length > 0 ? new RegoSet(members) : new RegoObject(entries);
    }
    const token = tokens[position++] ?? '';
    return /^[-\d]/.test(token) ? new RegoNumber(token) : (JSON.parse(token) as Value);
  }
  return next();
}

/** Writes a value as OPA prints it, which `opa_value_parse` also reads. */
export function printValue(value: Value, quote: (text: string) => string = JSON.stringify): string {
  const print = (inner: Value) => printValue(inner, quote);
  if (typeof value === 'string') return quote(value);
  if (value instanceof RegoNumber) return value.text;
  if (Array.isArray(value)) return `[${value.map(print).join(', ')}]`;
  if (value instanceof RegoSet)
    return value.members.length === 0
      ? 'set()'
      : `{${value.members.toSorted(compare).map(print).join(', ')}}`;
  if (value instanceof RegoObject)
    return `{${sortedEntries(value)
      .map((entry) => entry.map(print).join(': '))
      .join(', ')}}`;
  return String(value);
}

function sortedEntries(object: RegoObject): [Value, Value][] {
  return object.entries.toSorted(([left], [right]) => compare(left, right));
}

function rankOf(value: Value): number {
  if (value === null) return 0;
  if (typeof value === 'boolean') return value ? 2 : 1;
  if (value instanceof RegoNumber) return 3;
  if (typeof value === 'string') return 4;
  if (Array.isArray(value)) return 5;
  return value instanceof RegoObject ? 6 : 7;
}

function partsOf(value: Value): Value[] {
  if (value instanceof RegoSet) return value.members.toSorted(compare);
  if (value instanceof RegoObject) return sortedEntries(value);
  return Array.isArray(value) ? value : [];
}

/** OPA's order of values. */
export function compare(left: Value, right: Value): number {
  if (rankOf(left) !== rankOf(right)) return rankOf(left) - rankOf(right);
  if (typeof left === 'string' && typeof right === 'string')
    return Buffer.compare(Buffer.from(left), Buffer.from(right));
  if (isInteger(left) && isInteger(right)) return Number(asInteger(left) - asInteger(right));
  if (left instanceof RegoNumber && right instanceof RegoNumber)
    return Number(left.text) - Number(right.text);
  const [lefts, rights] = [partsOf(left), partsOf(right)];
  for (const [index, part] of lefts.slice(0, rights.length).entries()) {
    const order = compare(part, rights[index] ?? null);
    if (order !== 0) return order;
  }
  return lefts.length - rights.length;
}
