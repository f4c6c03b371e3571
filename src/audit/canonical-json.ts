const NEEDS_ESCAPING = /["\\]|[^ -\ud7ff\ue000-\uffff]/;

function quote(text: string): string {
  return NEEDS_ESCAPING.test(text) ? JSON.stringify(text.toWellFormed()) : `"${text}"`;
}

/**
 * RFC 8785 text of plain JSON data. A lone surrogate becomes U+FFFD. Every verdict waits for this, and
 * the `canonicalize` package, which the tests compare it with, takes several times as long.
 */
export function canonicalJson(value: unknown): string {
  if (typeof value === 'string') return quote(value);
  if (typeof value !== 'object' || value === null) return JSON.stringify(value) ?? 'null';

  let members = '';
  if (Array.isArray(value)) {
    for (const item of value) members += (members && ',') + canonicalJson(item);
    return `[${members}]`;
  }
  for (const key of Object.keys(value).sort()) {
    const member = (value as Record<string, unknown>)[key];
    if (member !== undefined) members += `${members && ','}${quote(key)}:${canonicalJson(member)}`;
  }
  return `{${members}}`;
}
