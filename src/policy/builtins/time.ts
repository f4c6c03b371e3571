import {
  daysIn,
  nanosecondsOf,
  offsetAt,
  SECOND,
  secondsOf,
  wallTime,
  WEEKDAYS,
  within64Bits,
  type WallTime,
} from './calendar.js';
import { formatTime, parseTime } from './layouts.js';
import { asInteger, asString, number, reject, type Builtins, type Value } from './values.js';

const HOUR = 3600n * SECOND;
const UNITS: Record<string, bigint> = {
  ns: 1n,
  us: 1000n,
  µs: 1000n,
  μs: 1000n,
  ms: 1_000_000n,
  s: SECOND,
  m: 60n * SECOND,
  h: HOUR,
  d: 24n * HOUR,
  w: 7n * 24n * HOUR,
  y: 365n * 24n * HOUR,
};

/** A time is nanoseconds, or `[nanoseconds, zone]`. */
function timeOf(value: Value | undefined, zone?: string): WallTime {
  const [nanoseconds, ownZone = 'UTC'] = Array.isArray(value) ? value : [value];
  return wallTime(within64Bits(asInteger(nanoseconds)), zone ?? asString(ownZone));
}

function parseDuration(text: string): bigint {
  const body = text.replace(/^[+-]/, '') || reject();
  if (body === '0') return 0n;
  let total = 0n;
  for (const [term, whole, fraction = '', unit = ''] of body.matchAll(/(\d*)(?:\.(\d*))?([^\d.]*)/g)) {
    if (term === '') continue;
    const size = Object.hasOwn(UNITS, unit) ? (UNITS[unit] as bigint) : reject();
    total += (BigInt(whole + fraction || reject()) * size) / 10n ** BigInt(fraction.length);
  }
  return within64Bits(text.startsWith('-') ? -total : total);
}

/** Years, months, days, hours, minutes and seconds, each borrowing from the next larger. */
function difference(one: WallTime, other: WallTime): number[] {
  const [{ fields: from }, { fields: to }] =
    one.epochSeconds <= other.epochSeconds ? [one, other] : [other, one];
  const sizes = [0, 12, daysIn(from[0], from[1]), 24, 60, 60];
  let borrowed = 0;
  return [5, 4, 3, 2, 1, 0]
    .map((index) => {
      const gap = (to[index] ?? 0) - (from[index] ?? 0) - borrowed;
      borrowed = gap < 0 ? 1 : 0;
      return gap + borrowed * (sizes[index] ?? 0);
    })
    .reverse();
}

export const TIME_BUILTINS: Builtins = {
  'time.now_ns'() {
    return number(parseTime('RFC3339', this.now));
  },
  'time.parse_ns': (layout, text) => number(parseTime(asString(layout), asString(text))),
  'time.parse_rfc3339_ns': (text) => number(parseTime('RFC3339', asString(text))),
  'time.parse_duration_ns': (text) => number(parseDuration(asString(text))),
  'time.format': (time) =>
    formatTime(asString((Array.isArray(time) && time[2]) || 'RFC3339Nano'), timeOf(time)),
  'time.date': (time) => timeOf(time).fields.slice(0, 3).map(number),
  'time.clock': (time) => timeOf(time).fields.slice(3).map(number),
  'time.weekday': (time) => WEEKDAYS[timeOf(time).weekday] ?? reject(),
  'time.diff'(left, right) {
    const one = timeOf(left);
    return difference(one, timeOf(right, one.zone)).map(number);
  },
  'time.add_date'(time, ...added) {
    const { fields, nanosecond, zone } = timeOf(time);
    const [years = 0, months = 0, days = 0] = added.map((count) => Number(asInteger(count)));
    const [year, month, day, ...clock] = fields;
    const wall = secondsOf([year + years, month + months, day + days, ...clock]);
    return number(nanosecondsOf(wall - offsetAt(zone, wall - offsetAt(zone, wall)), nanosecond));
  },
};
