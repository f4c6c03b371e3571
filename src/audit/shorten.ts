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
  const redactions = new Set<string>();
  for (const [redaction] of redacted.matchAll(REDACTION))
    if (redactions.add(redaction).size === MAX_REDACTIONS) break;
  return {
    size: Buffer.byteLength(original),
    digest: hash('sha256', redacted),
    excerpt: clip(redacted, EXCERPT_CHARACTERS),
    redactions: redactions.size > 0 ? [...redactions] : undefined,
  };
}

type Members = Record<string, unknown>;

function isKeptWhole(value: unknown, longest: number, depth: number): boolean {
  if (typeof value === 'string') return value.length <= longest;
  if (typeof value !== 'object' || value === null) return typeof value !== 'bigint';
  if (depth === MAX_DEPTH) return false;
  if (Array.isArray(value))
    return value.length <= MAX_MEMBERS && value.every((item) => isKeptWhole(item, longest, depth + 1));
  let members = 0;
  for (const key in value)
    if (++members > MAX_MEMBERS || !isKeptWhole((value as Members)[key], longest, depth + 1)) return false;
  return true;
}

/**
 * Replaces strings longer than `longest`, and containers that are too deep or too wide, by a `Bulk`.
 * Gives the same value when nothing is replaced. `original` is the value before redaction.
 */
export function shorten(value: unknown, longest: number, original = value, depth = 0): unknown {
  if (isKeptWhole(value, longest, depth)) return value;
  if (typeof value === 'string') return bulkOf(value, typeof original === 'string' ? original : value);
  if (typeof value === 'bigint') return String(value);

  const members = Object.entries(value as Members);
  if (depth === MAX_DEPTH || members.length > MAX_MEMBERS) return bulkOf(JSON.stringify(value));
  for (const member of members)
    member[1] = shorten(member[1], longest, (original as Members | null)?.[member[0]], depth + 1);
  return Array.isArray(value) ? members.map(([, item]) => item) : Object.fromEntries(members);
}
