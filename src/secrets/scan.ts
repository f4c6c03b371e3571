import { openingsOf } from './openings.js';
import type { Finder, Reader, Span } from './span.js';

// One pass over a text looks up every three characters in a table, and tries a pattern only where it could start.
// V8 takes longer than that for any one pattern with many alternatives.

/** A span, and the index of the finder that reported it. */
export interface Find extends Span {
  finder: number;
}

/** Five bits of each of the last three characters. They ignore letter case, and a pattern tells apart the rest. */
const keyAfter = (key: number, code: number) => ((key << 5) | (code & 31)) & 0x7fff;

/** For each key, a bit for each finder that can start with it. */
function tableOf(finders: Finder[]): Uint16Array {
  const table = new Uint16Array(0x8000);
  for (const [index, { source }] of finders.entries())
    for (const opening of openingsOf(source, 3)) {
      const key = Buffer.from(opening).reduce(keyAfter, 0);
      const freeBits = 5 * (3 - opening.length);
      for (let each = key << freeBits; each < (key + 1) << freeBits; each++) table[each]! |= 1 << index;
    }
  return table;
}

/**
 * Takes up to 16 finders, none of which matches fewer than three characters. Their finds come in order of position,
 * and then of finder.
 */
export function createScanner(finders: Finder[]): (text: string) => Find[] {
  if (finders.length > 16) throw new RangeError('The table has 16 bits for finders.');
  const table = tableOf(finders);

  function startReading(finder: number, text: string, finds: Find[]): { read: Reader; from: number } {
    const read = finders[finder]!.readerOf(text, (kind, start, end) =>
      finds.push({ kind, start, end, finder }),
    );
    return { read, from: 0 };
  }

  return (text) => {
    const finds: Find[] = [];
    let readings: ReturnType<typeof startReading>[] | undefined;
    for (let position = -2, key = 0; position + 2 < text.length; position++) {
      key = keyAfter(key, text.charCodeAt(position + 2));
      for (let bits = table[key]!; bits !== 0; bits &= bits - 1) {
        const finder = 31 - Math.clz32(bits & -bits);
        const reading = ((readings ??= [])[finder] ??= startReading(finder, text, finds));
        if (position >= reading.from) reading.from = reading.read(position);
      }
    }
    return finds.length > 1 ? finds.sort((a, b) => a.start - b.start || a.finder - b.finder) : finds;
  };
}
