import { LRUCache } from 'lru-cache';
import { reject } from './values.js';

export const SECOND = 1_000_000_000n;
export const WEEKDAYS = ['Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday'];

/** A date and a time of day. Months and days count from 1, and may run over, as the 32nd of a month does. */
export type Fields = [year: number, month: number, day: number, hour: number, minute: number, second: number];

/** A moment as the clocks of one time zone show it. */
export interface WallTime {
  fields: Fields;
  weekday: number;
  nanosecond: number;
  /** Seconds east of UTC. */
  offset: number;
  zone: string;
  epochSeconds: number;
}

const formats = new LRUCache<string, Intl.DateTimeFormat>({
  max: 64,
  memoMethod(key) {
    const [locale, style, zone] = key.split(' ');
    try {
      return new Intl.DateTimeFormat(locale, {
        timeZone: zone === 'Local' ? undefined : zone,
        timeZoneName: style as 'short',
      });
    } catch {
      return reject();
    }
  },
});

function zoneName(locale: string, style: string, zone: string, epochSeconds: number): string {
  return (
    formats
      .memo(`${locale} ${style} ${zone}`)
      .formatToParts(epochSeconds * 1000)
      .find(({ type }) => type === 'timeZoneName')?.value ?? ''
  );
}

export function offsetAt(zone: string, epochSeconds: number): number {
  if (zone === '' || zone === 'UTC') return 0;
  const [, sign, hours = 0, minutes = 0, seconds = 0] =
    /([+-])(\d+):(\d+)(?::(\d+))?/.exec(zoneName('en-US', 'longOffset', zone, epochSeconds)) ?? [];
  return (sign === '-' ? -1 : 1) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
}

/** Each English locale knows the abbreviations of its own part of the world, from 1970 on. */
export function abbreviationOf({ zone, epochSeconds }: WallTime): string | undefined {
  return ['en-US', 'en-GB', 'en-AU', 'en-IN', 'en-ZA', 'ja-JP']
    .map((locale) => zoneName(locale, 'short', zone || 'UTC', Math.max(epochSeconds, 0)))
    .find((name) => /^[A-Z]+$/.test(name));
}

export function wallTime(nanoseconds: bigint, zone: string): WallTime {
  const nanosecond = ((nanoseconds % SECOND) + SECOND) % SECOND;
  const epochSeconds = Number((nanoseconds - nanosecond) / SECOND);
  const offset = offsetAt(zone, epochSeconds);
  const date = new Date((epochSeconds + offset) * 1000);
  const fields: Fields = [
    date.getUTCFullYear(),
    date.getUTCMonth() + 1,
    date.getUTCDate(),
    date.getUTCHours(),
    date.getUTCMinutes(),
    date.getUTCSeconds(),
  ];
  return { fields, weekday: date.getUTCDay(), nanosecond: Number(nanosecond), offset, zone, epochSeconds };
}

/** Seconds since 1970, if the fields are in UTC. */
export function secondsOf([year, month, day, hour, minute, second]: Fields): number {
  return new Date(0).setUTCFullYear(year, month - 1, day) / 1000 + hour * 3600 + minute * 60 + second;
}

export function daysIn(year: number, month: number): number {
  return (secondsOf([year, month + 1, 1, 0, 0, 0]) - secondsOf([year, month, 1, 0, 0, 0])) / 86_400;
}

/** OPA keeps times and durations in 64 bits. */
export function within64Bits(value: bigint): bigint {
  return BigInt.asIntN(64, value) === value ? value : reject();
}

export function nanosecondsOf(epochSeconds: number, nanosecond: number): bigint {
  return Number.isFinite(epochSeconds)
    ? within64Bits(BigInt(epochSeconds) * SECOND + BigInt(nanosecond))
    : reject();
}
