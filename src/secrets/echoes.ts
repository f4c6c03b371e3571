import { looksGenerated } from './likelihood.js';
import { placeholderFor } from './placeholder.js';
import type { Span } from './span.js';
import { rewriteStrings } from './walk.js';

const MOST_SECRETS = 500;
const LONGEST_PIECE = 256;
/** A secret comes apart where a shell splits it: a key into lines, a cookie into pairs. */
const PIECE = new RegExp(String.raw`[\w+/-]{12,${LONGEST_PIECE}}`, 'g');

/** Otherwise `TOKEN=production; kubectl --context $TOKEN` would hide a name from the policy. */
function cannotBeAName(piece: string): boolean {
  const isMixed = /[a-z]/.test(piece) && /[A-Z]/.test(piece);
  return (piece.length >= 32 || isMixed) && looksGenerated(piece, 12);
}

/**
 * Parsing parts a secret from what marks it as one, as when `TOKEN=x; deploy $TOKEN` gives the argument `x`.
 * These are the secrets to remove wherever they recur: each in lower case, with its placeholder.
 */
export type Echoes = ReadonlyMap<string, string>;

export function findEchoes(
  source: unknown,
  secretsIn: (text: string, suspect?: Span) => readonly Span[],
  fingerprint: (secret: string) => string,
): Echoes {
  const echoes = new Map<string, string>();
  rewriteStrings(source, (text, suspect) => {
    if (echoes.size === MOST_SECRETS) return text;
    for (const { kind, start, end } of secretsIn(text, suspect))
      for (const piece of text.slice(start, end).match(PIECE) ?? [])
        if (echoes.size < MOST_SECRETS && cannotBeAName(piece))
          echoes.set(piece.toLowerCase(), placeholderFor(kind, fingerprint(piece)));
    return text;
  });
  return echoes;
}

export function withoutEchoes<Value>(value: Value, echoes?: Echoes): Value {
  if (!echoes?.size) return value;
  // Host names are put in lower case.
  const echo = new RegExp([...echoes.keys()].join('|').replaceAll('+', '\\+'), 'gi');
  return rewriteStrings(value, (text) =>
    text.replace(echo, (piece) => echoes.get(piece.toLowerCase())!),
  ) as Value;
}
