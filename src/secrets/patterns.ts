import { REFERENCE } from './likelihood.js';
import type { Finder } from './span.js';

/** Ends at whatever a shell would read as the end of a word or the start of a substitution. */
export const BARE = String.raw`[^\s"'\x60;&|<>()\\]*[^\s"'\x60;&|<>()\\,$]`;
/** Spaces or operators, but not both: that is more likely the text between two strings. */
const quoted = (quote: string) =>
  String.raw`\\{0,3}${quote}(?!${REFERENCE}|[\s,;)])((?:[^\s${quote}\\\x60$]|\$(?!\()|\\[^\s${quote}]){1,200}|[^\n${quote}\\\x60;&|<>(]{1,200})(?=\\{0,3}${quote})`;
export const VALUE = String.raw`(?:${quoted('"')}|${quoted("'")}|(?:\\{0,3}["'])?(?!${REFERENCE}|[=:[{]|--)(${BARE}(?:\\[ $!#&;()](?:${BARE})?){0,8}))`;

/** V8 runs `x*` in constant space, but overflows its stack on `x{8,}` when the run is megabytes long. */
export function compile(source: string, flags: string): RegExp {
  return new RegExp(source.replace(/(\[[^[\]]+\]|\\w)\{(\d+),\}/g, '$1{$2}$1*'), flags);
}

/**
 * The secret is the last group that took part in the match, and ends where the match does. No pattern may
 * fail after an unbounded scan, which would take quadratic time: match loosely, and let `kindOf` decline.
 */
export function matching(
  source: string,
  flags: string,
  kindOf: (secret: string, match: RegExpExecArray) => string | false | undefined,
): Finder {
  const pattern = compile(source, `g${flags}`);
  return (text, report) => {
    pattern.lastIndex = 0;
    for (let match; (match = pattern.exec(text));) {
      const secret = match.findLast((group) => group !== undefined)!;
      const kind = secret && kindOf(secret, match);
      if (kind) report(kind, pattern.lastIndex - secret.length, pattern.lastIndex);
    }
  };
}
