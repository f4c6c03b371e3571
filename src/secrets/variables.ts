import type { Report, Span } from './span.js';

type Range = [start: number, end: number];

const USE = /\$(?:(\w{1,80})|\{(\w{1,80})\})/g;
const ASSIGNMENT = String.raw`=(?<=(?<![\w-])(\w{1,80})=)(?=(\\?"|'|)((?<=")[^"\n\\]{0,4096}|(?<=')[^'\n]{0,4096}|[^\s"'\x60;&|<>()\\]{0,4096}))`;
const USE_OR_ASSIGNMENT = new RegExp(`${USE.source}|${ASSIGNMENT}`, 'g');
// `A=$A$A` doubles a value each time.
const MOST_PARTS = 16;
const MOST_GROWTH = 65_536;

/** `text` with its own variables filled in, as parts of `text`. Those that a variable gave have `isValue`. */
function expand(text: string): { range: Range; isValue?: true }[] {
  const variables = new Map<string, Range[]>();

  function partsOf(value: string, offset: number): Range[] {
    if (!value.includes('$')) return value ? [[offset, offset + value.length]] : [];
    const parts: Range[] = [];
    let position = offset;
    for (const { 0: use, 1: bare, 2: braced, index } of value.matchAll(USE)) {
      const known = variables.get(bare ?? braced!);
      if (!known) continue;
      parts.push([position, offset + index], ...known);
      position = offset + index + use.length;
    }
    parts.push([position, offset + value.length]);
    return parts.filter(([start, end]) => start < end).slice(0, MOST_PARTS);
  }

  const parts: ReturnType<typeof expand> = [];
  let position = 0;
  let growth = 0;
  let assignedUntil = 0;
  for (const match of text.matchAll(USE_OR_ASSIGNMENT)) {
    const { 0: use, 1: bare, 2: braced, 3: name, 4: quote = '', 5: value = '', index } = match;
    if (name) {
      const start = index + 1 + quote.length;
      // The `b=` of `A=b=c` assigns nothing, while that of `--command="b=c; …"` does.
      if (index < assignedUntil) continue;
      if (!quote) assignedUntil = start + value.length;
      const isComputed = quote !== "'" && /\$\(|`/.test(text.slice(start, start + value.length + 1));
      if (isComputed) variables.delete(name);
      else variables.set(name, partsOf(value, start));
      continue;
    }
    const known = variables.get(bare ?? braced!);
    if (!known) continue;
    parts.push({ range: [position, index] });
    for (const range of known) {
      parts.push({ range, isValue: true });
      growth += range[1] - range[0];
    }
    position = index + use.length;
    if (growth > text.length + MOST_GROWTH) break;
  }
  return [...parts, { range: [position, text.length] }];
}

/** Finds the values that only a later use marks as secrets, as in `P=x; mysql -p"$P"`. */
export function findInVariables(text: string, secretsIn: (expanded: string) => Span[], report: Report): void {
  if (!text.includes('$') || !text.includes('=')) return;
  const parts = expand(text);
  if (parts.length === 1) return;
  const secrets = secretsIn(parts.map(({ range }) => text.slice(range[0], range[1])).join(''));

  let next = 0;
  let at = 0;
  for (const { range, isValue } of parts) {
    const [start, end] = range;
    while (secrets[next] && secrets[next]!.end <= at) next++;
    const secret = secrets[next];
    if (isValue && secret && secret.start < at + end - start) {
      // A value that starts as a secret is one to its end, whatever operators or spaces it holds.
      if (secret.start <= at) report(secret.kind, start, end);
      else report(secret.kind, start + secret.start - at, Math.min(end, start + secret.end - at));
    }
    at += end - start;
  }
}
