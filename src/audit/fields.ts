import type { AuditRecord } from './record.js';

/**
 * A record has terms in each field, and a filter has a needle. They match when the needle occurs in
 * `\n` + term + `\t`, so a needle can be anchored at either end. The index and a plain scan share this rule.
 *
 * The stored index is derived from `terms`: a change to one needs a migration that empties `search_index`.
 */
interface Field {
  terms(record: AuditRecord): unknown[];
  needle(wanted: string): string;
}

const SEPARATORS = /[\t\n]/g;

function oneLine(text: string): string {
  return text.includes('\n') || text.includes('\t') ? text.replace(SEPARATORS, ' ') : text;
}

function exact(terms: Field['terms']): Field {
  return { terms, needle: (wanted) => `\n${oneLine(wanted)}\t` };
}

/** One string property of each item of a list. The list comes from JSON and may be anything. */
export function pluck(list: unknown, key: string): string[] {
  if (!Array.isArray(list)) return [];
  return list.map((item) => item?.[key] as unknown).filter((value) => typeof value === 'string');
}

function collectText(value: unknown, texts: string[]): void {
  if (typeof value === 'string') texts.push(value);
  else if (Array.isArray(value)) for (const item of value) collectText(item, texts);
  else if (typeof value === 'object' && value !== null)
    for (const key in value) if (key !== 'digest') collectText(value[key as keyof object], texts);
}

const SEARCHED_AS_TEXT = (
  'subject args result changes notes message findings approval failures event details ' +
  'user host workspace taskId tool hostTool'
).split(' ') as (keyof AuditRecord)[];

const asDirectory = (path: string) => `${path.replaceAll('\\', '/')}${/[\\/]$/.test(path) ? '' : '/'}`;

/** In the order in which a search consults them: those with the smallest index first. */
export const FIELDS = {
  event: exact((record) => [record.event]),
  rule: exact((record) => pluck(record.findings, 'rule')),
  effect: exact((record) => [record.effect]),
  log: exact((record) => [record.logId]),
  session: exact((record) => [record.taskId]),
  user: exact((record) => [record.user]),
  host: exact((record) => [record.host]),
  tool: exact((record) => [record.tool, record.hostTool]),
  hook: exact((record) => [record.hook]),
  kind: exact((record) => [record.kind]),
  networkHost: {
    terms: (record) => pluck(record.input?.network, 'host').map((host) => `.${host.toLowerCase()}`),
    needle: (host) => `.${oneLine(host.toLowerCase().replace(/^\*?\./, ''))}\t`,
  },
  path: {
    terms: (record) => pluck(record.input?.files, 'path').map(asDirectory),
    needle: (path) =>
      (/^([a-z]:)?[\\/]/i.test(path) ? '\n' : '/') + oneLine(asDirectory(path.replace(/^\.[\\/]/, ''))),
  },
  call: exact((record) => [record.callKey, record.callId, record.actionDigest]),
  id: exact((record) => [record.id]),
  text: {
    terms(record) {
      const texts = [...pluck(record.input?.files, 'path'), ...pluck(record.input?.network, 'host')];
      for (const part of SEARCHED_AS_TEXT) collectText(record[part], texts);
      return texts;
    },
    needle: (text) => oneLine(text.toLowerCase()),
  },
} satisfies Record<string, Field>;

export type FieldName = keyof typeof FIELDS;
export const FIELD_NAMES = Object.keys(FIELDS) as FieldName[];

/** A term as the index spells it. An index needs this only once for each distinct term. */
export function spelling(field: FieldName, term: string): string {
  return oneLine(field === 'text' ? term.toLowerCase() : term);
}

export function termsOf(record: AuditRecord, field: FieldName): string[] {
  const terms = (FIELDS[field] as Field).terms(record).filter((term) => typeof term === 'string');
  return terms.map((term) => spelling(field, term));
}
