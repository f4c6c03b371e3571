import { isLiteral } from './likelihood.js';
import { kindNamedBy, SCHEME } from './names.js';
import { optionsOf, startOfSecret } from './program-options.js';
import type { Span } from './span.js';

// A string in structured data can be a secret for where it stands, whatever it looks like.

const LEADING_SCHEME = new RegExp(`^${SCHEME}`, 'i');

function tail(kind: string | undefined, text: string, start: number): Span | undefined {
  return kind && isLiteral(text.slice(start)) ? { kind, start, end: text.length } : undefined;
}

/** The secret in the value of a field whose name says that it holds this `kind`. */
export function secretOfKind(kind: string | undefined, text: string): Span | undefined {
  return kind ? tail(kind, text, LEADING_SCHEME.exec(text)?.[0].length ?? 0) : undefined;
}

const TAKES_VALUE = /^(?:--?(?!-|no-|ask-|with-)[\w-]+|aws_\w+|\S*_authToken)$/;
const ASSIGNMENT = /^(?:--[\w-]+=)?([\w.-]+)=/;

/** A word that starts with an assignment is either that alone, or a script whose rest must stay readable. */
function mayBeScript(word: string, previous: string): boolean {
  if (/^-\w*c$/.test(previous) || /[\n`]|\$\(|\(["']/.test(word)) return true;
  if (!/\s/.test(word)) return false;
  return /[;&|]/.test(word) || !(word.startsWith('--') || /^(?:-e|--env|--build-arg)$/.test(previous));
}

/** Reads a list as a command's arguments: call the result with each string in turn. */
export function argumentReader(program?: string): (word: string) => Span | undefined {
  let options = program ? optionsOf(program) : undefined;
  let previous = '';

  function secretIn(word: string): Span | undefined {
    const start = options && startOfSecret(options, word, previous);
    if (start !== undefined) return tail('password', word, start);
    const named =
      !word.startsWith('-') && TAKES_VALUE.test(previous) && secretOfKind(kindNamedBy(previous), word);
    if (named) return named;
    const assignment = word.includes('=') && ASSIGNMENT.exec(word);
    if (!assignment || mayBeScript(word, previous)) return undefined;
    return tail(kindNamedBy(assignment[1]!), word, assignment[0].length);
  }

  return (word) => {
    const span = secretIn(word);
    const more = span ? undefined : optionsOf(word);
    if (more) options = [...new Set([...(options ?? []), ...more])];
    previous = word;
    return span;
  };
}
