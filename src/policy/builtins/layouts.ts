/** Go's time layouts, in which the parts of `Mon Jan 2 15:04:05 MST 2006` stand for those of any time. */
import {
  abbreviationOf,
  daysIn,
  nanosecondsOf,
  secondsOf,
  WEEKDAYS,
  type Fields,
  type WallTime,
} from './calendar.js';
import { reject } from './values.js';

const MONTHS = 'January February March April May June July August September October November December'.split(
  ' ',
);

const NAMED_LAYOUTS = new Map(
  Object.entries({
    ANSIC: 'Mon Jan _2 15:04:05 2006',
    UnixDate: 'Mon Jan _2 15:04:05 MST 2006',
    RubyDate: 'Mon Jan 02 15:04:05 -0700 2006',
    RFC822: '02 Jan 06 15:04 MST',
    RFC822Z: '02 Jan 06 15:04 -0700',
    RFC850: 'Monday, 02-Jan-06 15:04:05 MST',
    RFC1123: 'Mon, 02 Jan 2006 15:04:05 MST',
    RFC1123Z: 'Mon, 02 Jan 2006 15:04:05 -0700',
    RFC3339: '2006-01-02T15:04:05Z07:00',
    RFC3339Nano: '2006-01-02T15:04:05.999999999Z07:00',
  }),
);

const PART =
  /(January|Jan(?![a-z])|Monday|Mon(?![a-z])|MST|2006|002|__2|_2(?!006)|0[1-6]|15|[1-5]|PM|pm|[-Z]07(?::00:00|0000|:00|00)?|[.,](?:0+|9+)(?!\d))/;

/** Literal text at even places, and parts at odd ones. */
const split = (layout: string) => (NAMED_LAYOUTS.get(layout) ?? layout).split(PART);
const two = (value: number) => String(value).padStart(2, '0');

function formatOffset(part: string, offset: number): string {
  if (part.startsWith('Z') && offset === 0) return 'Z';
  const size = Math.abs(offset);
  const units = [Math.floor(size / 3600), Math.floor(size / 60) % 60, size % 60];
  return (offset < 0 ? '-' : '+') + part.slice(1).replace(/0[07]/g, () => two(units.shift() ?? 0));
}

function formatPart(part: string, time: WallTime): string {
  if (/^[-Z]/.test(part)) return formatOffset(part, time.offset);
  if (part === 'MST')
    return abbreviationOf(time) ?? formatOffset(time.offset % 3600 ? '-0700' : '-07', time.offset);
  if (/^[.,]/.test(part)) {
    const fraction =
      part.charAt(0) +
      String(time.nanosecond)
        .padStart(9, '0')
        .slice(0, part.length - 1);
    return part.endsWith('9') ? fraction.replace(/[.,]?0*$/, '') : fraction;
  }
  const [year, month, day, hour, minute, second] = time.fields;
  const yearDay = (secondsOf([year, month, day, 0, 0, 0]) - secondsOf([year, 1, 0, 0, 0, 0])) / 86_400;
  if (/^(Jan|Mon)/.test(part))
    return (
      (part.startsWith('J') ? MONTHS[month - 1] : WEEKDAYS[time.weekday])?.slice(
        0,
        part.length === 3 ? 3 : undefined,
      ) ?? ''
    );
  if (/pm/i.test(part)) return hour < 12 ? part.replace('P', 'A').replace('p', 'a') : part;
  const whole: Record<string, number> = { 2006: year, 15: hour, '002': yearDay, __2: yearDay };
  const value =
    whole[part] ?? [month, day, hour % 12 || 12, minute, second, year % 100][Number(part.at(-1)) - 1];
  return String(value).padStart(part.length, part.startsWith('_') ? ' ' : '0');
}

export function formatTime(layout: string, time: WallTime): string {
  return split(layout)
    .map((piece, index) => (index % 2 ? formatPart(piece, time) : piece))
    .join('');
}

function patternOf(part: string): string {
  if (/^[-Z]/.test(part))
    return `${part.startsWith('Z') ? 'Z|' : ''}[+-]${part.slice(1).replace(/0[07]/g, '\\d\\d')}`;
  if (/^[.,]/.test(part)) return part.endsWith('9') ? '(?:[.,]\\d+)?' : `[.,]\\d{${part.length - 1}}`;
  if (/^(Jan|Mon)/.test(part)) return part.length === 3 ? '[A-Za-z]{3}' : '[A-Za-z]+';
  const fixed: Record<string, string> = {
    MST: '[A-Z]{3,5}',
    2006: '\\d{4}',
    '002': '\\d{3}',
    __2: ' {0,2}\\d{1,3}',
    _2: ' ?\\d\\d?',
    PM: '[AP]M',
    pm: '[ap]m',
  };
  return fixed[part] ?? (part.startsWith('0') ? '\\d\\d' : '\\d\\d?');
}

function numberOfName(names: string[], part: string, text: string): number {
  const index = names.findIndex(
    (name) => name.slice(0, part.length === 3 ? 3 : undefined).toLowerCase() === text.toLowerCase(),
  );
  return index < 0 ? reject() : index + 1;
}

/** Pairs each part of the layout with its text. Seconds may have a fraction that the layout does not mention. */
function readParts(layout: string, text: string): [part: string, text: string][] {
  const pieces = split(layout).flatMap((piece, index, all) =>
    index % 2 && /^0?5$/.test(piece) && !/^[.,]/.test(all[index + 2] ?? '') ? [piece, '', '.9'] : piece,
  );
  const source = pieces.map((piece, index) =>
    index % 2 ? `(${patternOf(piece)})` : piece.replace(/[^\w ]/g, '\\$&').replace(/ +/g, ' +'),
  );
  const match = new RegExp(`^${source.join('')}$`).exec(text) ?? reject();
  return pieces.filter((_, index) => index % 2).map((part, index) => [part, match[index + 1] ?? '']);
}

export function parseTime(layout: string, text: string): bigint {
  let [year, month, day, hour, minute, second]: Fields = [0, 1, 1, 0, 0, 0];
  let [nanosecond, offset, yearDay, half] = [0, 0, 0, ''];
  for (const [part, given] of readParts(layout, text)) {
    const value = Number(given);
    if (/^[-Z]/.test(part)) {
      const [hours = 0, minutes = 0, seconds = 0] = given.match(/\d\d/g)?.map(Number) ?? [];
      if (hours > 24 || minutes > 60) reject();
      offset = (given.startsWith('-') ? -1 : 1) * (hours * 3600 + minutes * 60 + seconds);
    } else if (/^[.,]/.test(part)) nanosecond = Number(given.slice(1, 10).padEnd(9, '0'));
    else if (part.startsWith('Jan')) month = numberOfName(MONTHS, part, given);
    else if (part.startsWith('Mon')) numberOfName(WEEKDAYS, part, given);
    else if (/pm/i.test(part)) half = given.toLowerCase();
    else if (part === '2006') year = value;
    else if (part === '06') year = value + (value >= 69 ? 1900 : 2000);
    else if (part === '002' || part === '__2') yearDay = value;
    else if (part === '15') hour = value;
    else if (part.endsWith('1')) month = value;
    else if (part.endsWith('2')) day = value;
    else if (part.endsWith('3')) hour = value > 12 ? reject() : value;
    else if (part.endsWith('4')) minute = value;
    else if (part.endsWith('5')) second = value;
  }
  if (half === 'pm' && hour < 12) hour += 12;
  if (half === 'am' && hour === 12) hour = 0;
  if (
    month < 1 ||
    month > 12 ||
    day < 1 ||
    day > daysIn(year, month) ||
    hour > 23 ||
    minute > 59 ||
    second > 59
  )
    reject();
  if (yearDay > 0) [month, day] = [1, yearDay];
  return nanosecondsOf(secondsOf([year, month, day, hour, minute, second]) - offset, nanosecond);
}
