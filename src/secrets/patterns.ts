import { REFERENCE } from './likelihood.js';
import type { Finder, Reader, Report } from './span.js';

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

/** Trying a pattern at one position costs about as much as letting it search this many characters. */
const CHARACTERS_PER_TRY = 32;

/**
 * The secret is the last group that took part in the match, and ends where the match does. No pattern may
 * fail after an unbounded scan, which would take quadratic time: match loosely, and let `kindOf` decline.
 */
export function matching(
  source: string,
  flags: string,
  kindOf: (secret: string, match: RegExpExecArray) => string | false | undefined,
): Finder {
  const pattern = compile(source, `y${flags}`);
  const search = compile(source, `g${flags}`);

  function readerOf(text: string, report: Report): Reader {
    let misses = 0;
    return (position) => {
      pattern.lastIndex = position;
      const match = pattern.exec(text);
      if (!match) {
        if (++misses < 16 + position / CHARACTERS_PER_TRY) return position + 1;
        search.lastIndex = position;
        return search.exec(text)?.index ?? text.length;
      }
      const end = pattern.lastIndex;
      let group = match.length - 1;
      while (match[group] === undefined) group--;
      const secret = match[group]!;
      const kind = secret && kindOf(secret, match);
      if (kind) report(kind, end - secret.length, end);
      return end;
    };
  }
  return { source, readerOf };
}

/** Runs a reader whose matches all start with `opening`. */
export function readAtEach(opening: string, text: string, read: Reader): void {
  for (let at = text.indexOf(opening); at !== -1;) at = text.indexOf(opening, read(at));
}
