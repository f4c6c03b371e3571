import { createRequire } from 'node:module';
import { LRUCache } from 'lru-cache';
import type { RE2JS } from 're2js';
import { globsIntersect } from './globs.js';
import { asInteger, asString, reject, type Builtins } from './values.js';

const require = createRequire(import.meta.url);

const compiled = new LRUCache<string, RE2JS>({
  max: 256,
  memoMethod(pattern) {
    // Loaded on first use, since most policies never need it.
    const library = require('re2js') as typeof import('re2js');
    try {
      return library.RE2JS.compile(pattern);
    } catch {
      return reject();
    }
  },
});

interface Match {
  start: number;
  end: number;
  group(name: string): string;
}

/** As in Go, an empty match straight after another match does not count. A match is valid until the next. */
function* matchesOf(pattern: string, text: string): Generator<Match> {
  const regex = compiled.memo(pattern);
  const matcher = regex.matcher(text);
  const group = (name: string) => {
    const index = /^(0|[1-9]\d*)$/.test(name) ? Number(name) : regex.namedGroups()[name];
    return typeof index === 'number' && index <= regex.groupCount() ? (matcher.group(index) ?? '') : '';
  };
  let previousEnd = -1;
  while (matcher.find()) {
    const [start, end] = [matcher.start(), matcher.end()];
    if (end > previousEnd) yield { start, end, group };
    previousEnd = end;
  }
}

/** Text between the delimiters is a pattern, and the rest is literal. */
function patternOfTemplate(template: string, open: string, close: string): string {
  if (open.length !== 1 || close.length !== 1) reject();
  let pattern = '';
  let depth = 0;
  for (const character of template) {
    if (character === open) pattern += depth++ === 0 ? '(' : character;
    else if (character === close) pattern += --depth === 0 ? ')' : character;
    else pattern += depth > 0 ? character : character.replace(/[\\.+*?()|[\]{}^$]/, '\\$&');
    if (depth < 0) reject();
  }
  return depth === 0 ? `^${pattern}$` : reject();
}

/** RE2 takes time in proportion to the text, whatever the pattern. Wasm has the other `regex` built-ins itself. */
export const REGEX_BUILTINS: Builtins = {
  'regex.find_n'(pattern, value, count) {
    const found = Array.from(matchesOf(asString(pattern), asString(value)), (match) => match.group('0'));
    return asInteger(count) < 0 ? found : found.slice(0, Number(asInteger(count)));
  },
  'regex.split'(pattern, value) {
    const text = asString(value);
    const parts = [];
    let [from, lastStart] = [0, 0];
    for (const { start, end } of matchesOf(asString(pattern), text)) {
      if (end !== 0) parts.push(text.slice(from, start));
      [from, lastStart] = [end, start];
    }
    if (text === '' && pattern !== '') return [''];
    return lastStart === text.length ? parts : [...parts, text.slice(from)];
  },
  'regex.replace'(value, pattern, replacement) {
    const [text, template] = [asString(value), asString(replacement)];
    let result = '';
    let from = 0;
    for (const match of matchesOf(asString(pattern), text)) {
      const filled = template.replace(/\$(?:\$|(\w+)|\{(\w+)\})/g, (whole, bare?: string, braced?: string) =>
        whole === '$$' ? '$' : match.group(bare ?? braced ?? ''),
      );
      result += text.slice(from, match.start) + filled;
      from = match.end;
    }
    return result + text.slice(from);
  },
  'regex.template_match': (template, value, open, close) =>
    compiled
      .memo(patternOfTemplate(asString(template), asString(open), asString(close)))
      .matcher(asString(value))
      .find(),
  'regex.globs_match': (left, right) => globsIntersect(asString(left), asString(right)),
};
