import { looksGenerated } from './likelihood.js';
import { readAtEach } from './patterns.js';
import type { Finder, Report, Span } from './span.js';

const HEADER = /PRIVATE KEY(?: BLOCK)?-----(?<=BEGIN [A-Z0-9 ]{11,40}-----)/y;
const BASE64_RUN = /(?:\\{1,2}[nrt]){0,4}([A-Za-z0-9+/=]+)/g;
const LINE_BREAK = /^(?:\s|\\+[nrt])*$/;
const FOOTER = /[^\n]{0,8}\s{0,40}(?:[^\s;|&]{0,200}\s{0,40})-----END |\s{1,2}=[A-Za-z0-9+/]{4}\s/y;
/** Room for an encrypted key's headers, or for the file name that grep puts before each line. */
const LONGEST_GAP = 240;

/**
 * Reports the base64 lines after a PEM header and never the text between them, so that a header and
 * a footer cannot hide a command. A key that was cut short, numbered or quoted line by line is found too.
 */
export const PRIVATE_KEYS: Finder = {
  source: HEADER.source,
  readerOf: (text, report) => (position) => {
    HEADER.lastIndex = position;
    return HEADER.test(text) ? reportBody(text, HEADER.lastIndex, report) : position + 1;
  },
};

/** Gives the position up to which the text has been read. */
function reportBody(text: string, from: number, report: Report): number {
  let start = from;
  let end = from;
  let position = from;
  BASE64_RUN.lastIndex = from;
  for (let match; (match = BASE64_RUN.exec(text));) {
    const run = match[1]!;
    const runEnd = BASE64_RUN.lastIndex;
    const runStart = runEnd - run.length;
    if (runStart - end > LONGEST_GAP || run === 'END' || run === 'BEGIN') break;
    position = runEnd;
    const adjacent = LINE_BREAK.test(text.slice(end, runStart));
    FOOTER.lastIndex = runEnd;
    const isKeyLine =
      (adjacent && run.length >= (run.startsWith('/') ? 60 : 16)) ||
      (run.length >= 40 && (run.includes('AAAA') || looksGenerated(run))) ||
      (end > from && run.length % 4 <= Number(run.startsWith('+')) && FOOTER.test(text));
    if (!isKeyLine) continue;
    if (!adjacent || start === end) {
      if (end > start) report('private-key', start, end);
      start = runStart;
    }
    end = runEnd;
  }
  if (end > start) report('private-key', start, end);
  return position;
}

/** For text that comes as a list of lines: the part of each line, by its index, that belongs to a key. */
export function findKeyLines(lines: string[]): Map<number, Span> {
  const parts = new Map<number, Span>();
  let index = 0;
  let offset = 0;
  const text = lines.join('\n');
  const read = PRIVATE_KEYS.readerOf(text, (kind, start, end) => {
    for (; index < lines.length && offset < end; offset += lines[index++]!.length + 1) {
      const part = {
        kind,
        start: Math.max(start - offset, 0),
        end: Math.min(end - offset, lines[index]!.trimEnd().length),
      };
      if (part.start < part.end) parts.set(index, part);
    }
  });
  readAtEach('PRIVATE KEY', text, read);
  return parts;
}
