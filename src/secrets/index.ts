import { type Confidence, detect, type Span } from './detect.js';
import { isExample, looksGenerated } from './likelihood.js';
import { createFingerprints, isPlaceholder, placeholderFor } from './placeholder.js';
import { rewriteStrings } from './walk.js';

/** All that is kept of a secret. */
export interface Redaction {
  kind: string;
  fingerprint: string;
}

export interface Redactor {
  /** Replaces every plausible secret. For records, logs and errors. */
  text(this: void, text: string): string;
  /** The same throughout a JSON value, keys included. Gives the same object when nothing changed. */
  value<Value>(this: void, value: Value): Value;
  /** Replaces only what is certainly a secret, and lists each once. For what the model reads. */
  forModel<Value>(this: void, value: Value): { value: Value; redactions: Redaction[] };
  /** What a placeholder holds of this secret, and so what to search the audit for. */
  fingerprint(this: void, secret: string): string;
  /** The first placeholder in a JSON value that was made with this key. */
  findIssued(this: void, value: unknown): string | undefined;
}

/** The file in the state directory that holds the key. */
export const REDACTION_KEY_FILE = 'redaction.key';

export function createRedactor(key: string): Redactor {
  const { fingerprint, issuedIn } = createFingerprints(key);

  function redact(text: string, confidence: Confidence, suspect?: Span, found?: Map<string, Redaction>) {
    const detected = detect(text, confidence);
    const spans = suspect && holdsSecret(text, suspect, confidence) ? widen(detected, suspect) : detected;
    if (spans.length === 0) return text;
    let result = '';
    let position = 0;
    for (const { kind, start, end } of spans) {
      const print = fingerprint(text.slice(start, end));
      if (found && !found.has(print)) found.set(print, { kind, fingerprint: print });
      result += text.slice(position, start) + placeholderFor(kind, print);
      position = end;
    }
    return result + text.slice(position);
  }

  const forRecord = (text: string, suspect?: Span) => redact(text.toWellFormed(), 'plausible', suspect);

  return {
    text: (text) => forRecord(text),
    value: <Value>(value: Value) => rewriteStrings(value, forRecord) as Value,
    forModel<Value>(value: Value) {
      const found = new Map<string, Redaction>();
      const redacted = rewriteStrings(value, (text, suspect) => redact(text, 'certain', suspect, found));
      return { value: redacted as Value, redactions: [...found.values()] };
    },
    fingerprint,
    findIssued(value) {
      let issued: string | undefined;
      rewriteStrings(value, (text) => {
        issued ??= issuedIn(text);
        return text;
      });
      return issued;
    },
  };
}

function holdsSecret(text: string, suspect: Span, confidence: Confidence): boolean {
  const secret = text.slice(suspect.start);
  if (isPlaceholder(secret)) return false;
  return confidence === 'plausible' || (looksGenerated(secret) && !isExample(secret));
}

/** Adds `suspect`, which runs to the end of the text. A detected span that covers it knows the kind better. */
function widen(detected: readonly Span[], suspect: Span): Span[] {
  const before = detected.filter((span) => span.end <= suspect.start);
  const overlapping = detected[before.length];
  const first = overlapping && overlapping.start <= suspect.start ? overlapping : suspect;
  return [...before, { ...first, end: suspect.end }];
}
