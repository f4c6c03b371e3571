import type { Span } from './detect.js';
import { isLiteral } from './likelihood.js';
import { kindNamedBy, PROGRAM_OPTIONS } from './names.js';

// A string in structured data can be a secret for where it stands, whatever it looks like.

const SCHEME = /^(?:bearer|basic|token|digest|negotiate|apikey|bot) +/i;

function tail(kind: string | undefined, text: string, start: number): Span | undefined {
  return kind && isLiteral(text.slice(start)) ? { kind, start, end: text.length } : undefined;
}

/** The secret in the value of a field called `name`. */
export function secretInField(name: string, text: string): Span | undefined {
  const kind = kindNamedBy(name);
  return kind ? tail(kind, text, SCHEME.exec(text)?.[0].length ?? 0) : undefined;
}

const OPTIONS = PROGRAM_OPTIONS.map((entry) => ({
  ...entry,
  program: new RegExp(String.raw`(?:^|[/\\]|^un)(?:${entry.program})(?:\.exe)?$`),
  alone: new RegExp(`^(?:${entry.option})$`),
  joined: new RegExp(`^(?:${entry.option})=?(?=.)`),
}));
const ANY_PROGRAM = new RegExp(OPTIONS.map(({ program }) => program.source).join('|'));
const TAKES_VALUE = /^(?:--?(?!no-|ask-|with-)[\w-]+|aws_\w+|\S*_authToken)$/;
const ASSIGNMENT = /^(?:--[\w-]+=)?([\w.-]+)=/;

/** Reads a list as a command's arguments: call the result with each string in turn. */
export function argumentReader(program?: string): (word: string) => Span | undefined {
  let options: typeof OPTIONS = [];
  let previous = '';

  function noteProgram(word: string): void {
    if (ANY_PROGRAM.test(word)) options = OPTIONS.filter((entry) => entry.program.test(word));
  }

  function secretIn(word: string): Span | undefined {
    const isOption = word.startsWith('-');
    for (const { alone, joined, joinedOnly, afterUser } of options) {
      const follows = !joinedOnly && !isOption && alone.test(previous);
      const start = follows ? 0 : joined.exec(word)?.[0].length;
      if (start === undefined) continue;
      if (!afterUser) return tail('password', word, start);
      if (word.includes(':')) return tail('password', word, word.indexOf(':') + 1);
    }
    const named = !isOption && TAKES_VALUE.test(previous) && secretInField(previous, word);
    if (named) return named;
    const assignment = ASSIGNMENT.exec(word);
    // After `-c`, the word is a script that only starts with an assignment.
    if (
      !assignment ||
      /^-\w*c$/.test(previous) ||
      (!isOption && !previous.startsWith('-') && /\s/.test(word))
    )
      return undefined;
    return tail(kindNamedBy(assignment[1]!), word, assignment[0].length);
  }

  if (program) noteProgram(program);
  return (word) => {
    const span = secretIn(word);
    if (!span) noteProgram(word);
    previous = word;
    return span;
  };
}
