const UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
  ['s', 1000],
] as const;

export const count = (value: number) => value.toLocaleString();
export const plural = (value: number, noun: string) => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
export const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

export function duration(milliseconds: number): string {
  const [unit, size] = UNITS.find(([, each]) => milliseconds >= each) ?? ['ms', 1];
  return `${Math.round(milliseconds / size)} ${unit}`;
}

export function relative(time: string): string {
  const ahead = Date.parse(time) - Date.now();
  if (Math.abs(ahead) < 5000) return 'just now';
  return ahead > 0 ? `in ${duration(ahead)}` : `${duration(-ahead)} ago`;
}

const formatter = (options: Intl.DateTimeFormatOptions) => {
  const format = new Intl.DateTimeFormat(undefined, { hourCycle: 'h23', ...options });
  return (time: string | number) => format.format(new Date(time));
};
export const day = formatter({ month: 'short', day: 'numeric' });
export const minute = formatter({ timeStyle: 'short' });
const second = formatter({ timeStyle: 'medium' });

/** In the browser's time zone, with the date unless it is today's. */
export function clock(time: string): string {
  const isToday = new Date(time).toDateString() === new Date().toDateString();
  return isToday ? second(time) : `${day(time)} ${minute(time)}`;
}
