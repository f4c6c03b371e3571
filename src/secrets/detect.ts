import { isExample, looksGenerated } from './likelihood.js';
import { isPlaceholder } from './placeholder.js';
import { type Rule, RULES } from './rules.js';
import { createScanner } from './scan.js';
import type { Finder, Span } from './span.js';
import { findInVariables } from './variables.js';

/**
 * Records get everything `plausible`. The model loses only what is `certain`, since it needs the rest to work. A
 * `summary` keeps only a text's start and first secrets, so all that follows thousands of them counts as one.
 */
export type Confidence = 'plausible' | 'summary' | 'certain';

const MOST_IN_SUMMARY = 5000;
/** Filling in a variable costs a fraction of what a secret does, and ordinary scripts have many. */
const PARTS_PER_SECRET = 10;
const SHORTEST_MATCH = 'pwd=x'.length;
const NONE: readonly Span[] = [];

const scan = createScanner(RULES.map((rule) => rule.finder));
/** Made on first use, since `hookgate check` has none for it. */
let scanForCertain: typeof scan | undefined;

function whenCertain({ finder, certain }: Rule): Finder[] {
  if (!certain) return [];
  const readerOf: Finder['readerOf'] = (text, report) =>
    finder.readerOf(text, (kind, start, end) => {
      const secret = text.slice(start, end);
      if (certain(secret) && !isExample(secret)) report(kind, start, end);
    });
  return [{ source: finder.source, readerOf }];
}

/** The secrets in `text`, in order and without overlap. `suspect` is one that its surroundings point to. */
export function detect(text: string, confidence: Confidence, suspect?: Span): readonly Span[] {
  if (!suspect && text.length < SHORTEST_MATCH) return NONE;
  const spans =
    confidence === 'certain'
      ? certainIn(text, suspect)
      : plausibleIn(text, suspect, confidence === 'summary' ? MOST_IN_SUMMARY : Infinity);
  if (spans.length === 0) return NONE;
  return merged(spans.filter(({ start, end }) => !isPlaceholder(text.slice(start, end))));
}

function plausibleIn(text: string, suspect: Span | undefined, most: number): Span[] {
  const spans: Span[] = scan(text, most);
  findInVariables(
    text,
    scan,
    (kind, start, end) => spans.push({ kind, start, end }),
    most * PARTS_PER_SECRET,
  );
  if (suspect) spans.push(suspect);
  return spans;
}

function certainIn(text: string, suspect?: Span): Span[] {
  scanForCertain ??= createScanner(RULES.flatMap(whenCertain));
  const spans: Span[] = scanForCertain(text);
  if (!suspect) return spans;
  const secret = text.slice(suspect.start, suspect.end);
  if ((suspect.kind === 'private-key' || looksGenerated(secret)) && !isExample(secret)) spans.push(suspect);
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
