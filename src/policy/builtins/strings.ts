import { hash } from 'node:crypto';
import { isIP } from 'node:net';
import { asString, number, RegoSet, reject, type Builtins, type Value } from './values.js';

function asStrings(value: Value | undefined): string[] {
  if (typeof value === 'string') return [value];
  return (value instanceof RegoSet ? value.members : Array.isArray(value) ? value : reject()).map(asString);
}

const anyMatch = (method: 'startsWith' | 'endsWith') => (search?: Value, base?: Value) => {
  const [texts, ends] = [asStrings(search), asStrings(base)];
  return texts.some((text) => ends.some((end) => text[method](end)));
};

const digest = (algorithm: string) => (text?: Value) => hash(algorithm, asString(text));

export const STRING_BUILTINS: Builtins = {
  'strings.any_prefix_match': anyMatch('startsWith'),
  'strings.any_suffix_match': anyMatch('endsWith'),
  'strings.count'(search, part) {
    const text = asString(search);
    return number(part === '' ? Array.from(text).length + 1 : text.split(asString(part)).length - 1);
  },
  indexof_n(search, part) {
    const [text, wanted] = [Array.from(asString(search)), Array.from(asString(part) || reject())];
    return text.flatMap((_, start) =>
      wanted.every((character, offset) => text[start + offset] === character) ? number(start) : [],
    );
  },
  'glob.quote_meta': (text) => asString(text).replace(/[*?\\[\]{}]/g, '\\$&'),
  'crypto.md5': digest('md5'),
  'crypto.sha1': digest('sha1'),
  'crypto.sha256': digest('sha256'),
  'net.cidr_is_valid'(cidr) {
    const [, address = '', bits] = (typeof cidr === 'string' && /^([^/%]+)\/(\d+)$/.exec(cidr)) || [];
    const version = isIP(address);
    return version !== 0 && Number(bits) <= (version === 4 ? 32 : 128);
  },
  trace: () => true,
};
