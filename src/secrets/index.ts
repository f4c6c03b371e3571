import { recall } from '../support/recall.js';
import { type Confidence, detect } from './detect.js';
import { type Echoes, findEchoes, withoutEchoes } from './echoes.js';
import { createFingerprints, placeholderFor } from './placeholder.js';
import type { Span } from './span.js';
import { type Rewrite, rewriteStrings } from './walk.js';

/** All that is kept of a secret. */
export interface Redaction {
  kind: string;
  fingerprint: string;
}

export interface Redactor {
  /** Replaces every plausible secret. For records, logs and errors. */
  text(this: void, text: string): string;
  /**
   * The same throughout a JSON value, keys included. Gives the same object when nothing changed. If the
   * value was derived from `source`, it also loses the generated secrets that only `source` shows as such.
   */
  value<Value>(this: void, value: Value, source?: unknown): Value;
  /** The same for a value that is then cut to its start. A text may lose all that follows its 5,000th secret. */
  forSummary<Value>(this: void, value: Value, echoes?: Echoes): Value;
  /** A call's arguments for a summary, and the secrets in them that the rest of its record must lose too. */
  forArguments(this: void, args: unknown): { args: unknown; echoes?: Echoes };
  /** Replaces only what is certainly a secret, and lists the first 1,000 different ones. For what the model reads. */
  forModel<Value>(this: void, value: Value): { value: Value; redactions: Redaction[] };
  /** What a placeholder holds of this secret, and so what to search the audit for. */
  fingerprint(this: void, secret: string): string;
  /** The first placeholder in a JSON value that was made with this key. */
  findIssued(this: void, value: unknown): string | undefined;
}

/** The file in the state directory that holds the key. */
export const REDACTION_KEY_FILE = 'redaction.key';

const LONGEST_REREAD = 16_384;
const MOST_LISTED = 1000;

export function createRedactor(key: string): Redactor {
  const { fingerprint, issuedIn } = createFingerprints(key);

  function redact(text: string, confidence: Confidence, suspect?: Span, found?: Map<string, Redaction>) {
    const spans = detect(text, confidence, suspect);
    if (spans.length === 0) return text;
    let result = '';
    let position = 0;
    for (const { kind, start, end } of spans) {
      const secret = text.slice(start, end);
      const listed = found?.get(secret);
      const print = listed?.fingerprint ?? fingerprint(secret);
      if (found && !listed && found.size < MOST_LISTED) found.set(secret, { kind, fingerprint: print });
      result += text.slice(position, start) + placeholderFor(kind, print);
      position = end;
    }
    return result + text.slice(position);
  }

  function redactPlausible(text: string, suspect?: Span, confidence: Confidence = 'plausible'): string {
    const once = redact(text.toWellFormed(), confidence, suspect);
    // Where secrets nest, as in `token:token=a`, a placeholder can complete a match that was not there.
    return once === text || once.length > LONGEST_REREAD ? once : redact(once, 'plausible');
  }

  // A call's text recurs in its facts, its subject and its arguments.
  const recalled = recall(redactPlausible);
  const forRecord = (text: string, suspect?: Span) =>
    suspect || text.length > LONGEST_REREAD ? redactPlausible(text, suspect) : recalled(text);

  const forSummary: Rewrite = (text, suspect) =>
    text.length > LONGEST_REREAD ? redactPlausible(text, suspect, 'summary') : forRecord(text, suspect);

  function echoesIn(source: unknown, confidence: Confidence): Echoes {
    const secretsIn = (text: string, suspect?: Span) => {
      if (text.length > LONGEST_REREAD) return detect(text, confidence, suspect);
      return suspect || recalled(text) !== text ? detect(text, 'plausible', suspect) : [];
    };
    return findEchoes(source, secretsIn, fingerprint);
  }

  function forArguments(args: unknown) {
    const redacted = rewriteStrings(args, forSummary);
    if (redacted === args) return { args };
    const echoes = echoesIn(args, 'summary');
    return { args: withoutEchoes(redacted, echoes), echoes };
  }

  function findIssued(value: unknown): string | undefined {
    if (typeof value === 'string') return issuedIn(value);
    let issued: string | undefined;
    if (Array.isArray(value)) for (const item of value) issued ??= findIssued(item);
    else if (typeof value === 'object')
      for (const key in value) issued ??= issuedIn(key) ?? findIssued(value[key as keyof object]);
    return issued;
  }

  return {
    text: (text) => forRecord(text),
    value: <Value>(value: Value, source?: unknown) =>
      withoutEchoes(
        rewriteStrings(value, forRecord) as Value,
        source === undefined ? undefined : echoesIn(source, 'plausible'),
      ),
    forSummary: <Value>(value: Value, echoes?: Echoes) =>
      withoutEchoes(rewriteStrings(value, forSummary) as Value, echoes),
    forArguments,
    forModel<Value>(value: Value) {
      const found = new Map<string, Redaction>();
      const redacted = rewriteStrings(value, (text, suspect) => redact(text, 'certain', suspect, found));
      return { value: redacted as Value, redactions: [...found.values()] };
    },
    fingerprint,
    findIssued,
  };
}
