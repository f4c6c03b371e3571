import { isLiteral } from './likelihood.js';
import { matching, readAtEach, VALUE } from './patterns.js';
import type { Finder } from './span.js';

/** Options that take a secret only for these programs: elsewhere `-p` is a port and `-u` a user. */
const PROGRAM_OPTIONS = [
  { program: '(?:mysql|mariadb)[a-z-]{0,8}|7z[az]?|unrar', option: '-p', joinedOnly: true },
  { program: 'sshpass|mongo(?:sh|dump|restore|export|import)?|login', option: '-p' },
  { program: 'redis-cli', option: '-a' },
  { program: 'sqlcmd|unzip|zip|mosquitto_[ps]ub', option: '-P' },
  { program: 'ldap[a-z]{3,6}', option: '-w' },
  { program: 'curl', option: '-[a-zA-Z]{0,6}[uU]|--(?:proxy-)?user', afterUser: true },
  { program: 'curl', option: '-b' },
  { program: 'openssl', option: '-pass(?:in|out)?', afterUser: true },
  { program: 'secret', option: '-b|--body' },
];

const PORT = /^(?:\d{1,5}|[\d.]+:[\d:]+)$/;
const AFTER_USER = String.raw`(?:\\?"[^\s:"]{0,128}:([^\n"\x60(\\]{1,200})(?=\\?")|'[^\s:']{0,128}:([^\n']{1,200})(?=')|[^\s:]{0,128}:${VALUE})`;

const isPassword = (value: string) => isLiteral(value) && !PORT.test(value);

const OPTIONS = PROGRAM_OPTIONS.map(({ program, option, joinedOnly, afterUser }) => ({
  joinedOnly,
  afterUser,
  program: new RegExp(String.raw`(?:^|[/\\])(?:${program})(?:\.exe)?$`),
  alone: new RegExp(`^(?:${option})$`),
  joined: new RegExp(`^(?:${option})=?(?=.)`),
  finder: matching(
    ` (?:${option})${joinedOnly ? '' : '[ =]?'}${afterUser ? AFTER_USER : `(?!-)${VALUE}`}`,
    '',
    (secret) => (afterUser ? isLiteral(secret) : isPassword(secret)) && 'password',
  ),
}));

export type ProgramOption = (typeof OPTIONS)[number];

const ANY_PROGRAM = [...new Set(PROGRAM_OPTIONS.map(({ program }) => program))].join('|');
const PROGRAM_WORD = new RegExp(String.raw`(?:^|[/\\])(?:${ANY_PROGRAM})(?:\.exe)?$`);
const PROGRAM_IN_TEXT = new RegExp(
  String.raw`(?:${ANY_PROGRAM})(?:\.exe)?(?= )(?<=(?:\b|\\n)(?:${ANY_PROGRAM})(?:\.exe)?)`,
  'y',
);
const REST_OF_COMMAND = /(?:[^\n;|&"'\\]+|"[^"\n]{0,400}"|'[^'\n]{0,400}'|\\[^]|["']){0,200}/y;

/** The options by which `word`, if it names one of those programs, takes a secret. */
export function optionsOf(word: string): ProgramOption[] | undefined {
  return PROGRAM_WORD.test(word) ? OPTIONS.filter(({ program }) => program.test(word)) : undefined;
}

/** Where the secret starts in an argument, if it is the value of one of these options. */
export function startOfSecret(options: ProgramOption[], word: string, previous: string): number | undefined {
  for (const { alone, joined, joinedOnly, afterUser } of options) {
    const follows = !joinedOnly && !word.startsWith('-') && alone.test(previous);
    const start = follows ? 0 : joined.exec(word)?.[0].length;
    if (start === undefined) continue;
    if (afterUser ? word.includes(':') : isPassword(word.slice(start)))
      return afterUser ? word.indexOf(':') + 1 : start;
  }
  return undefined;
}

export const IN_OPTIONS: Finder = {
  source: PROGRAM_IN_TEXT.source,
  readerOf(text, report) {
    let end = 0;
    let searched: Finder[] = [];
    let lastProgram = '';
    return (position) => {
      PROGRAM_IN_TEXT.lastIndex = position;
      if (!PROGRAM_IN_TEXT.test(text)) return position + 1;
      const start = PROGRAM_IN_TEXT.lastIndex;
      const program = text.slice(position, start);
      if (start > end) {
        REST_OF_COMMAND.lastIndex = start;
        end = start + REST_OF_COMMAND.exec(text)![0].length;
        searched = [];
      } else if (program === lastProgram) return start;
      lastProgram = program;
      const rest = text.slice(start, end);
      for (const { finder } of optionsOf(program) ?? []) {
        if (searched.includes(finder)) continue;
        searched.push(finder);
        const read = finder.readerOf(rest, (kind, from, to) => report(kind, start + from, start + to));
        readAtEach(' -', rest, read);
      }
      return start;
    };
  },
};
