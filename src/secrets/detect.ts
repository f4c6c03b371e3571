import { isExample, looksGenerated } from './likelihood.js';
import { isPlaceholder } from './placeholder.js';
import { RULES } from './rules.js';
import { createScanner } from './scan.js';
import type { Span } from './span.js';
import { findInVariables } from './variables.js';

/** Records get everything `plausible`. The model loses only what is `certain`, since it needs the rest to work. */
export type Confidence = 'plausible' | 'certain';

const SHORTEST_MATCH = 'pwd=x'.length;
const NONE: readonly Span[] = [];

const scan = createScanner(RULES.map((rule) => rule.finder));

/** The secrets in `text`, in order and without overlap. `suspect` is one that its surroundings point to. */
export function detect(text: string, confidence: Confidence, suspect?: Span): readonly Span[] {
  if (!suspect && text.length < SHORTEST_MATCH) return NONE;
  const spans = confidence === 'plausible' ? plausibleIn(text, suspect) : certainIn(text, suspect);
  if (spans.length === 0) return NONE;
  return merged(spans.filter(({ start, end }) => !isPlaceholder(text.slice(start, end))));
}

function plausibleIn(text: string, suspect?: Span): Span[] {
  const spans: Span[] = scan(text);
  findInVariables(text, scan, (kind, start, end) => spans.push({ kind, start, end }));
  if (suspect) spans.push(suspect);
  return spans;
}

function certainIn(text: string, suspect?: Span): Span[] {
  function passes({ start, end }: Span, certain?: (secret: string) => boolean): boolean {
    const secret = text.slice(start, end);
    return certain !== undefined && certain(secret) && !isExample(secret);
  }
  const spans: Span[] = scan(text).filter((find) => passes(find, RULES[find.finder]!.certain));
  if (suspect && passes(suspect, (secret) => suspect.kind === 'private-key' || looksGenerated(secret)))
    spans.push(suspect);
  return spans;
}

function merged(spans: Span[]): Span[] {
  const result: Span[] = [];
  for (const span of spans.sort((a, b) => a.start - b.start)) {
    const last = result.at(-1);
    if (last && span.start < last.end) last.end = Math.max(last.end, span.end);
    else result.push(span);
  }
  return result;
}
