import { FIELD_NAMES, FIELDS, spelling } from './fields.js';
import type { AuditRecord } from './record.js';

/*
 * The search index. B-tree indexes would cost each verdict a page write apiece, and still be slow when two
 * common filters have nothing in common. Instead, each full segment of the log gets one immutable row per
 * field: a line for each distinct term, `\n` term `\t` places, where a place is two characters that give a
 * record's offset in the segment. A search is a substring scan of those rows, and verifying one is
 * building it again. A segment that has no rows, such as the newest, is searched record by record.
 */

export const SEGMENT_SIZE = 1024;

/** The row that holds a segment's earliest and latest time, with a space between them. */
export const TIME_RANGE = 'time';

const DIGIT_ZERO = 0x40;
const PLACES = Array.from({ length: SEGMENT_SIZE }, (_, offset) =>
  String.fromCharCode(DIGIT_ZERO + (offset >> 5), DIGIT_ZERO + (offset & 31)),
);
const offsetAt = (row: string, place: number) =>
  ((row.charCodeAt(place) & 31) << 5) | (row.charCodeAt(place + 1) & 31);

export const segmentOf = (seq: number) => Math.floor((seq - 1) / SEGMENT_SIZE);
export const firstSeqOf = (segment: number) => segment * SEGMENT_SIZE + 1;

export class SegmentBuilder {
  private readonly fields;
  private readonly times: string[] = [];

  constructor(
    readonly segment: number,
    names = FIELD_NAMES,
  ) {
    this.fields = names.map((name) => ({ name, field: FIELDS[name], offsets: new Map<string, number[]>() }));
  }

  get isFull(): boolean {
    return this.times.length === SEGMENT_SIZE;
  }

  add(record: AuditRecord): void {
    const offset = record.seq - firstSeqOf(this.segment);
    this.times.push(record.time);
    for (const { field, offsets } of this.fields)
      for (const term of field.terms(record)) {
        if (typeof term !== 'string') continue;
        const known = offsets.get(term);
        if (!known) offsets.set(term, [offset]);
        else if (known[known.length - 1] !== offset) known.push(offset);
      }
  }

  rows(): Map<string, Buffer> {
    const times = this.times.toSorted();
    const rows = new Map([[TIME_RANGE, Buffer.from(`${times[0]} ${times.at(-1)}`)]]);
    for (const { name, offsets } of this.fields) {
      let lines = '';
      for (const [term, places] of offsets) {
        lines += `\n${spelling(name, term)}\t`;
        for (const offset of places) lines += PLACES[offset];
      }
      rows.set(name, Buffer.from(lines));
    }
    return rows;
  }
}

export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

/** The offsets, among `candidates` if given, of the records that have a term with one of the needles. */
export function offsetsWith(
  terms: Buffer,
  wanted: Buffer[],
  candidates?: Uint8Array,
): Uint8Array | undefined {
  const needles = wanted
    .filter((needle) => terms.includes(needle))
    .map((needle) => needle.toString('latin1'));
  if (needles.length === 0) return undefined;
  // With one character per byte, going from hit to hit is quicker in a string than in a buffer.
  const row = terms.toString('latin1');
  let found: Uint8Array | undefined;
  for (const needle of needles) {
    let at = row.indexOf(needle);
    while (at !== -1) {
      const next = row.indexOf('\n', at + 1);
      const end = next === -1 ? row.length : next;
      for (let place = row.indexOf('\t', at) + 1; place > 0 && place < end; place += 2) {
        const offset = offsetAt(row, place);
        if (!candidates || candidates[offset]) (found ??= new Uint8Array(SEGMENT_SIZE))[offset] = 1;
      }
      at = row.indexOf(needle, end);
    }
  }
  return found;
}

/** Each term of a row, with the offsets of the records that have it. */
export function termsIn(row: Uint8Array): Map<string, number[]> {
  const terms = new Map<string, number[]>();
  for (const line of new TextDecoder().decode(row).split('\n').slice(1)) {
    const tab = line.indexOf('\t');
    const offsets: number[] = [];
    for (let place = tab + 1; place < line.length; place += 2) offsets.push(offsetAt(line, place));
    terms.set(line.slice(0, tab), offsets);
  }
  return terms;
}
