import { isExample } from './likelihood.js';
import { isPlaceholder } from './placeholder.js';
import { RULES } from './rules.js';

/** Records get everything `plausible`. The model loses only what is `certain`, since it needs the rest to work. */
export type Confidence = 'plausible' | 'certain';

export interface Span {
  kind: string;
  start: number;
  end: number;
}

const ANY_CLUE = new RegExp(RULES.map((rule) => rule.clue).join('|'), 'i');
const CLUED_RULES = RULES.map((rule) => ({ ...rule, clue: new RegExp(rule.clue, 'i') }));
const SHORTEST_MATCH = 'pwd=x'.length;
const NONE: readonly Span[] = [];

/** The secrets in `text`, in order and without overlap. */
export function detect(text: string, confidence: Confidence): readonly Span[] {
  if (text.length < SHORTEST_MATCH || !ANY_CLUE.test(text)) return NONE;
  const spans: Span[] = [];
  for (const { clue, find, certain } of CLUED_RULES) {
    if ((confidence === 'certain' && !certain) || !clue.test(text)) continue;
    find(text, (kind, start, end) => {
      const secret = text.slice(start, end);
      if (isPlaceholder(secret)) return;
      if (confidence === 'plausible' || (certain?.(secret) && !isExample(secret)))
        spans.push({ kind, start, end });
    });
  }
  return merged(spans);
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
