import { isExample, looksGenerated } from './likelihood.js';
import { compile } from './patterns.js';
import { isPlaceholder } from './placeholder.js';
import { type Rule, RULES } from './rules.js';
import type { Span } from './span.js';
import { throughVariables } from './variables.js';

/** Records get everything `plausible`. The model loses only what is `certain`, since it needs the rest to work. */
export type Confidence = 'plausible' | 'certain';

const ANY_CLUE = compile(RULES.map((rule) => rule.clue).join('|'), 'i');
const SHORTEST_MATCH = 'pwd=x'.length;
const findInVariables = throughVariables(RULES.map((rule) => rule.find));
/** Too short for a provider's token, and with nothing to part a name from a value. */
const PLAIN_WORD = /^[A-Za-z./-]{0,19}$/;
const NONE: readonly Span[] = [];

/** Most strings are short and clean, and one look settles them. On long text the rules are as fast alone. */
function isPlainlyClean(text: string): boolean {
  return text.length < SHORTEST_MATCH || PLAIN_WORD.test(text) || (text.length < 200 && !ANY_CLUE.test(text));
}

/** The secrets in `text`, in order and without overlap. `suspect` is one that its surroundings point to. */
export function detect(text: string, confidence: Confidence, suspect?: Span): readonly Span[] {
  if (!suspect && isPlainlyClean(text)) return NONE;
  const spans: Span[] = [];

  function consider(span: Span, certain: Rule['certain']): void {
    const secret = text.slice(span.start, span.end);
    if (isPlaceholder(secret)) return;
    if (confidence === 'plausible' || (certain?.(secret) && !isExample(secret))) spans.push(span);
  }

  for (const { find, certain } of RULES)
    if (certain || confidence === 'plausible')
      find(text, (kind, start, end) => consider({ kind, start, end }, certain));
  if (confidence === 'plausible')
    findInVariables(text, (kind, start, end) => consider({ kind, start, end }, undefined));
  if (suspect) consider(suspect, (secret) => suspect.kind === 'private-key' || looksGenerated(secret));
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
