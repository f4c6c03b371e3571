import { asString, BadArgument, isInteger, printValue, RegoNumber, type Value } from './values.js';

/** What OPA hands to Go's `fmt.Sprintf`: whole numbers, fractions, and everything else as text. */
type Operand = bigint | number | string;

interface Directive {
  flags: string;
  width: number;
  precision: number | undefined;
  verb: string;
}

const EXACT_DECIMALS = 100;
const DIRECTIVE = /%([-+# 0]*)(\d{1,6})?(?:\.(\d{0,6}))?(?:\[(\d+)\])?(.|$)/gsu;
const UNPRINTABLE = /["\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu;
const SHORT_ESCAPES: Record<string, string> = {
  '\x07': 'a',
  '\b': 'b',
  '\f': 'f',
  '\n': 'n',
  '\r': 'r',
  '\t': 't',
  '\v': 'v',
  '"': '"',
  '\\': '\\',
};
const RADIXES: Record<string, [radix: number, prefix: string]> = {
  d: [10, ''],
  v: [10, ''],
  b: [2, '0b'],
  o: [8, '0'],
  x: [16, '0x'],
  X: [16, '0X'],
};

/** Go's `strconv.Quote`. */
function quote(text: string): string {
  const escaped = text.replace(UNPRINTABLE, (character) => {
    const code = character.codePointAt(0) ?? 0;
    const [letter, digits] = code < 0x80 ? ['x', 2] : code < 0x10000 ? ['u', 4] : ['U', 8];
    return `\\${SHORT_ESCAPES[character] ?? letter + code.toString(16).padStart(digits, '0')}`;
  });
  return `"${escaped}"`;
}

function operandOf(value: Value): Operand {
  if (typeof value === 'string') return value;
  if (!(value instanceof RegoNumber)) return printValue(value, quote);
  return isInteger(value) ? BigInt(value.text) : Number(value.text);
}

function pad(text: string, { flags, width }: Directive, sign = ''): string {
  const gap = Math.max(0, width - sign.length - Array.from(text).length);
  if (flags.includes('-')) return sign + text + ' '.repeat(gap);
  return flags.includes('0') ? sign + '0'.repeat(gap) + text : ' '.repeat(gap) + sign + text;
}

function signOf(value: bigint | number, { flags }: Directive): string {
  if (value < 0) return '-';
  if (flags.includes('+')) return '+';
  return flags.includes(' ') ? ' ' : '';
}

function formatString(value: string, directive: Directive): string | undefined {
  const { verb, precision, flags } = directive;
  if (verb === 'x' || verb === 'X') {
    const hex = Buffer.from(value).subarray(0, precision).toString('hex');
    return pad(verb === 'X' ? hex.toUpperCase() : hex, directive);
  }
  const text = precision === undefined ? value : Array.from(value).slice(0, precision).join('');
  if (verb === 'q' || (verb === 'v' && flags.includes('#'))) return pad(quote(text), directive);
  return verb === 's' || verb === 'v' ? pad(text, directive) : undefined;
}

function formatInteger(value: bigint, directive: Directive): string | undefined {
  const { verb, precision, flags } = directive;
  if (verb === 'c')
    return pad(value >= 0 && value <= 0x10ffff ? String.fromCodePoint(Number(value)) : '\ufffd', directive);
  const [radix, prefix] = RADIXES[verb] ?? [];
  if (!radix) return undefined;
  const size = value < 0 ? -value : value;
  const digits = (size === 0n ? '' : size.toString(radix)).padStart(precision ?? 1, '0');
  return pad(
    (flags.includes('#') ? prefix : '') + (verb === 'X' ? digits.toUpperCase() : digits),
    precision === undefined ? directive : { ...directive, flags: flags.replaceAll('0', '') },
    signOf(value, directive),
  );
}

/** Go rounds an exact half to the even digit, where `toFixed` rounds it up. */
function fixed(size: number, decimals: number): string {
  const places = Math.min(decimals, EXACT_DECIMALS - 1);
  if (size >= 1e21) return BigInt(size) + (0).toFixed(places).slice(1);
  const exact = size.toFixed(EXACT_DECIMALS);
  const cut = exact.length - EXACT_DECIMALS + places;
  const kept = exact.slice(0, cut).replace(/\.$/, '');
  return /^50*$/.test(exact.slice(cut)) && /[02468]$/.test(kept) ? kept : size.toFixed(places);
}

function exponential(size: number, decimals?: number): string {
  return size.toExponential(decimals && Math.min(decimals, EXACT_DECIMALS)).replace(/(?<=e[+-])\d$/, '0$&');
}

const exponentOf = (size: number) => Number(size.toExponential().split('e')[1]);

function significant(size: number, digits: number): number {
  const decimals = digits - 1 - exponentOf(size);
  return Number(
    decimals >= 0 && decimals < EXACT_DECIMALS ? fixed(size, decimals) : size.toPrecision(digits),
  );
}

/** `%g` and `%v`: as few digits as will do, with an exponent only when it is very small or large. */
function shortest(size: number, precision: number | undefined): string {
  const digits = precision === undefined ? undefined : Math.min(precision || 1, EXACT_DECIMALS);
  const rounded = digits ? significant(size, digits) : size;
  const exponent = exponentOf(rounded);
  return exponent < -4 || exponent >= (digits ?? 6) ? exponential(rounded) : String(rounded);
}

function formatFloat(value: number, directive: Directive): string | undefined {
  const { verb, precision } = directive;
  const size = Math.abs(value);
  let digits;
  if (/[fF]/.test(verb)) digits = fixed(size, precision ?? 6);
  else if (/[eE]/.test(verb)) digits = exponential(size, precision ?? 6);
  else if (/[gGv]/.test(verb)) digits = shortest(size, precision);
  else return undefined;
  return pad(/[EG]/.test(verb) ? digits.toUpperCase() : digits, directive, signOf(value, directive));
}

function goTypeOf(operand: Operand): string {
  return typeof operand === 'string' ? 'string' : typeof operand === 'bigint' ? 'int' : 'float64';
}

function format(operand: Operand, directive: Directive): string {
  if (directive.verb === 'T') return pad(goTypeOf(operand), directive);
  const text =
    typeof operand === 'string'
      ? formatString(operand, directive)
      : typeof operand === 'bigint'
        ? formatInteger(operand, directive)
        : formatFloat(operand, directive);
  return text ?? `%!${directive.verb}(${goTypeOf(operand)}=${format(operand, { ...directive, verb: 'v' })})`;
}

/** Prints as Go does, down to the notes that it leaves for a wrong verb or count. */
export function sprintf(template?: Value, values?: Value): string {
  if (!Array.isArray(values)) throw new BadArgument();
  const operands = values.map(operandOf);
  let next = 0;
  let reordered = false;

  const text = asString(template).replace(
    DIRECTIVE,
    (
      _,
      flags: string,
      width = '0',
      precision: string | undefined,
      index: string | undefined,
      verb: string,
    ) => {
      if (verb === '') return '%!(NOVERB)';
      if (verb === '%') return '%';
      if (index !== undefined) {
        reordered = true;
        if (operands[Number(index) - 1] === undefined) return `%!${verb}(BADINDEX)`;
        next = Number(index) - 1;
      }
      const operand = operands[next];
      if (operand === undefined) return `%!${verb}(MISSING)`;
      next += 1;
      const digits = precision === undefined ? undefined : Number(precision);
      // With `v`, `+` asks for the names of fields, not for a sign.
      return format(operand, {
        flags: verb === 'v' ? flags.replace('+', '') : flags,
        width: Number(width),
        precision: digits,
        verb,
      });
    },
  );

  if (reordered || next >= operands.length) return text;
  const plain = { flags: '', width: 0, precision: undefined, verb: 'v' };
  const extra = operands.slice(next).map((operand) => `${goTypeOf(operand)}=${format(operand, plain)}`);
  return `${text}%!(EXTRA ${extra.join(', ')})`;
}
