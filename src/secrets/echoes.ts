import { detect } from './detect.js';
import { looksGenerated } from './likelihood.js';
import { placeholderFor } from './placeholder.js';
import { type Rewrite, rewriteStrings } from './walk.js';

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
 * This removes the secrets of `source` wherever they recur. It is absent when there are none.
 */
export function echoRemover(source: unknown, fingerprint: (secret: string) => string): Rewrite | undefined {
  const placeholders = new Map<string, string>();
  rewriteStrings(source, (text, suspect) => {
    for (const { kind, start, end } of detect(text, 'plausible', suspect))
      for (const piece of text.slice(start, end).match(PIECE) ?? [])
        if (placeholders.size < MOST_SECRETS && cannotBeAName(piece))
          placeholders.set(piece.toLowerCase(), placeholderFor(kind, fingerprint(piece)));
    return text;
  });
  if (placeholders.size === 0) return undefined;
  // Host names are put in lower case.
  const echo = new RegExp([...placeholders.keys()].join('|').replaceAll('+', '\\+'), 'gi');
  return (text) => text.replace(echo, (piece) => placeholders.get(piece.toLowerCase())!);
}
