import type { Report, Span } from './span.js';

/** A stretch of the text. `isValue` says that a variable put it where it stands. */
interface Part {
  start: number;
  end: number;
  isValue: boolean;
}

const USE = /\$(?:(\w{1,80})|\{(\w{1,80})\})/g;
const ASSIGNMENT = String.raw`=(?<=(?<![\w-])(\w{1,80})=)(?=(\\?"|'|)((?<=")[^"\n\\]{0,4096}|(?<=')[^'\n]{0,4096}|[^\s"'\x60;&|<>()\\]{0,4096}))`;
const USE_OR_ASSIGNMENT = new RegExp(`${USE.source}|${ASSIGNMENT}`, 'g');
// `A=$A$A` doubles a value each time.
const MOST_PARTS = 16;
const MOST_GROWTH = 65_536;

/** `text` with its own variables filled in, as parts of `text`, unless that takes too many. */
function expand(text: string, mostParts: number): Part[] | undefined {
  const variables = new Map<string, Part[]>();

  function partsOf(value: string, offset: number): Part[] {
    const end = offset + value.length;
    if (!value.includes('$')) return value ? [{ start: offset, end, isValue: true }] : [];
    const parts: Part[] = [];
    let start = offset;
    for (let use; (use = USE.exec(value));) {
      const known = variables.get(use[1] ?? use[2]!);
      if (!known) continue;
      parts.push({ start, end: offset + use.index, isValue: true }, ...known);
      start = offset + USE.lastIndex;
    }
    parts.push({ start, end, isValue: true });
    return parts.filter((part) => part.start < part.end).slice(0, MOST_PARTS);
  }

  const parts: Part[] = [];
  let position = 0;
  let growth = 0;
  let assignedUntil = 0;
  USE_OR_ASSIGNMENT.lastIndex = 0;
  for (let match; (match = USE_OR_ASSIGNMENT.exec(text));) {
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
    parts.push({ start: position, end: index, isValue: false });
    for (const part of known) {
      parts.push(part);
      growth += part.end - part.start;
    }
    if (parts.length > mostParts) return undefined;
    position = index + use.length;
    if (growth > text.length + MOST_GROWTH) break;
  }
  parts.push({ start: position, end: text.length, isValue: false });
  return parts;
}

/** Finds the values that only a later use marks as secrets, as in `P=x; mysql -p"$P"`. */
export function findInVariables(
  text: string,
  secretsIn: (expanded: string) => Span[],
  report: Report,
  mostParts: number,
): void {
  if (!text.includes('$') || !text.includes('=')) return;
  const parts = expand(text, mostParts);
  // Any value might be one of them.
  if (!parts) return report('rest', text.indexOf('=') + 1, text.length);
  if (parts.length === 1) return;
  const secrets = secretsIn(parts.map(({ start, end }) => text.slice(start, end)).join(''));
  if (secrets.length === 0) return;

  let next = 0;
  let at = 0;
  for (const { start, end, isValue } of parts) {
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
