import { hash } from 'node:crypto';
import type { Bulk } from './record.js';

const EXCERPT_CHARACTERS = 200;
const MAX_REDACTIONS = 50;
const MAX_DEPTH = 32;
const MAX_MEMBERS = 2000;
const REDACTION = /REDACTED_[a-z-]{1,32}_[0-9a-f]{20}/g;

// Everything here takes text that is already redacted: a secret that is cut in two would not be recognised.

export function clip(text: string, characters: number): string {
  return text.length > characters ? `${text.slice(0, characters).toWellFormed()}…` : text;
}

/** The digest is of the redacted text, since that of a small file would let its password be guessed. */
export function bulkOf(redacted: string, original = redacted): Bulk {
  const redactions = redacted.match(REDACTION);
  return {
    size: Buffer.byteLength(original),
    digest: hash('sha256', redacted),
    excerpt: clip(redacted, EXCERPT_CHARACTERS),
    redactions: redactions ? [...new Set(redactions)].slice(0, MAX_REDACTIONS) : undefined,
  };
}

type Members = Record<string, unknown>;

/**
 * Replaces strings longer than `longest`, and containers that are too deep or too wide, by a `Bulk`.
 * Gives the same value when nothing is replaced. `original` is the value before redaction.
 */
export function shorten(value: unknown, longest: number, original = value, depth = 0): unknown {
  if (typeof value === 'string')
    return value.length > longest ? bulkOf(value, typeof original === 'string' ? original : value) : value;
  if (typeof value !== 'object' || value === null) return typeof value === 'bigint' ? String(value) : value;

  const keys = Array.isArray(value) ? undefined : Object.keys(value);
  const { length } = keys ?? (value as unknown[]);
  if (depth === MAX_DEPTH || length > MAX_MEMBERS) return bulkOf(JSON.stringify(value));
  let copy: Members | undefined;
  for (let index = 0; index < length; index++) {
    const key = keys?.[index] ?? index;
    const member = (value as Members)[key];
    const short = shorten(member, longest, (original as Members | null)?.[key], depth + 1);
    if (short !== member) (copy ??= { ...value })[key] = short;
  }
  return copy && Array.isArray(value) ? Object.values(copy) : (copy ?? value);
}
