import { crc32 } from 'node:zlib';

/*
 * Some rows of the search index are tens of kilobytes, and a search for something rare would read them all. Each
 * gets a Bloom filter that fits in one page of PostgreSQL, which rules out most segments unread. Sieves are stored:
 * a change here needs a migration that empties `search_index`.
 */

const SIEVE_BYTES = 7800;
const BITS = SIEVE_BYTES * 8;
const GRAM = 4;
const MAX_PROBES = 32;

/** A bit for each run of four bytes, so that any part of a term can be looked for. */
function gramBits(bytes: Buffer): number[] {
  const bits: number[] = [];
  for (let at = 0, gram = 0; at < bytes.length; at++) {
    gram = (gram << 8) | (bytes[at] ?? 0);
    if (at >= GRAM - 1) bits.push((Math.imul(gram, 0x9e3779b1) >>> 2) % BITS);
  }
  return bits;
}

/** A few bits for a whole term, because random ids would set the bits of every run. */
function termBits(bytes: Buffer): number[] {
  const sum = crc32(bytes);
  return [0x9e3779b1, 0x85ebca6b, 0xc2b2ae35].map((factor) => (Math.imul(sum, factor) >>> 0) % BITS);
}

const BITS_OF: Record<string, ((bytes: Buffer) => number[]) | undefined> = {
  id: termBits,
  call: termBits,
  session: termBits,
  log: termBits,
  path: gramBits,
  text: gramBits,
};

export function sieveOf(field: string, row: Buffer): Buffer | null {
  const bitsOf = BITS_OF[field];
  if (!bitsOf) return null;
  const sieve = Buffer.alloc(SIEVE_BYTES);
  for (let start = row.indexOf('\n'); start !== -1; start = row.indexOf('\n', start + 1))
    for (const bit of bitsOf(row.subarray(start, row.indexOf('\t', start) + 1)))
      sieve[bit >> 3] = (sieve[bit >> 3] ?? 0) | (1 << (bit & 7));
  return sieve;
}

/** The bits, as PostgreSQL's `get_bit` numbers them, that are set in the sieve of any row with this needle. */
export function probesOf(field: string, needle: Buffer): number[] {
  // A path's or a name's end says more than its start.
  return (BITS_OF[field]?.(needle) ?? []).reverse().slice(0, MAX_PROBES);
}
