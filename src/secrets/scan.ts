import { openingsOf } from './openings.js';
import type { Finder, Reader, Span } from './span.js';

// One pass over a text looks up every three characters in a table, and tries a pattern only where it could start.
// V8 takes longer than that for any one pattern with many alternatives.

/** A span, and the index of the finder that reported it. */
interface Find extends Span {
  finder: number;
}

const ALL_FINDERS = 0xffff;
const FAR = 16;

/** Five bits of each of three characters. They ignore letter case, and a pattern tells apart what else they confuse. */
function keyAt(text: string, at: number): number {
  return (
    ((text.charCodeAt(at) & 31) << 10) |
    ((text.charCodeAt(at + 1) & 31) << 5) |
    (text.charCodeAt(at + 2) & 31)
  );
}

/** For each key, a bit for each finder that can start with it. */
function tableOf(finders: Finder[]): Uint16Array {
  const table = new Uint16Array(0x8000);
  for (const [index, { source }] of finders.entries())
    for (const opening of openingsOf(source, 3)) {
      const first = keyAt(opening.padEnd(3, '\x00'), 0);
      const last = keyAt(opening.padEnd(3, '\x1f'), 0);
      for (let key = first; key <= last; key++) table[key]! |= 1 << index;
    }
  return table;
}

/** The first position in a range where a `wanted` finder can start, or its end. V8 runs it three times as fast alone. */
function nextOpening(table: Uint16Array, wanted: number, text: string, from: number, to: number): number {
  let key = 0;
  for (let last = from; last < to + 2 && last < text.length; last++) {
    key = ((key << 5) | (text.charCodeAt(last) & 31)) & 0x7fff;
    if ((table[key]! & wanted) !== 0 && last - 2 >= from) return last - 2;
  }
  return to;
}

/**
 * Takes up to 16 finders, none of which matches fewer than three characters. Their finds come in order of position,
 * and then of finder. After `mostFinds`, all the rest of the text is one more.
 */
export function createScanner(finders: Finder[]): (text: string, mostFinds?: number) => Find[] {
  if (finders.length > 16) throw new RangeError('The table has 16 bits for finders.');
  const table = tableOf(finders);

  function startReading(finder: number, text: string, finds: Find[]): { read: Reader; from: number } {
    const read = finders[finder]!.readerOf(text, (kind, start, end) =>
      finds.push({ kind, start, end, finder }),
    );
    return { read, from: 0 };
  }

  return (text, mostFinds = Infinity) => {
    const finds: Find[] = [];
    let readings: ReturnType<typeof startReading>[] | undefined;
    // A finder that has read far ahead is left out until the scan catches up with the nearest such.
    let wanted = ALL_FINDERS;
    let caughtUp = text.length;
    for (
      let position = 0;
      (position = nextOpening(table, wanted, text, position, caughtUp)) < text.length;
      position++
    ) {
      if (position === caughtUp) [wanted, caughtUp] = [ALL_FINDERS, text.length];
      for (let bits = table[keyAt(text, position)]! & wanted; bits !== 0; bits &= bits - 1) {
        const finder = 31 - Math.clz32(bits & -bits);
        const reading = ((readings ??= [])[finder] ??= startReading(finder, text, finds));
        if (position >= reading.from) reading.from = reading.read(position);
        if (reading.from < position + FAR) continue;
        wanted &= ~(1 << finder);
        caughtUp = Math.min(caughtUp, reading.from);
      }
      if (finds.length >= mostFinds) {
        finds.push({ kind: 'rest', start: position, end: text.length, finder: -1 });
        break;
      }
    }
    return finds.length > 1 ? finds.sort((a, b) => a.start - b.start || a.finder - b.finder) : finds;
  };
}
