export type Language = 'python' | 'javascript';

export interface Token {
  kind: 'string' | 'name' | 'sign';
  /** A string's contents, a name with the dots in it, or one character. */
  text: string;
  /** For a string, what it was opened with. */
  quote?: string;
  /** For a bracket, the index of its partner. */
  partner?: number;
}

const NAME = /[A-Za-z_$][\w$]*(?:\.[A-Za-z_$][\w$]*){0,8}/y;

function endOfString(code: string, start: number, quote: string): number {
  let at = start;
  // A quote that its line does not close belongs to a regular expression, and hides nothing after that line.
  const endsWithLine = quote === '"' || quote === "'";
  while (at < code.length && !code.startsWith(quote, at) && !(endsWithLine && code[at] === '\n'))
    at += code[at] === '\\' ? 2 : 1;
  return at;
}

/** Splits code into just enough tokens to find calls and their literal arguments. Comments are dropped. */
export function tokenize(code: string, language: Language): Token[] {
  const tokens: Token[] = [];
  const open: number[] = [];
  const skipPast = (end: string, from: number) =>
    code.includes(end, from) ? code.indexOf(end, from) : code.length;
  for (let at = 0; at < code.length;) {
    const character = code[at] ?? '';
    if (
      character === ' ' ||
      character === '\t' ||
      character === '\r' ||
      (character === '\n' && language === 'python' && open.length > 0)
    )
      at++;
    else if (language === 'python' ? character === '#' : code.startsWith('//', at)) at = skipPast('\n', at);
    else if (language === 'javascript' && code.startsWith('/*', at)) at = skipPast('*/', at) + 2;
    else if (character === '"' || character === "'" || character === '`') {
      const quote =
        language === 'python' && code.startsWith(character.repeat(3), at) ? character.repeat(3) : character;
      const end = endOfString(code, at + quote.length, quote);
      let text = code.slice(at + quote.length, end).replace(/\\(["'\\])/g, '$1');
      if (
        /\w/.test(code[at - 1] ?? '') &&
        /^[rbfu]{1,2}$/i.test(tokens.at(-1)?.text ?? '') &&
        /f/i.test(tokens.pop()?.text ?? '')
      )
        text = text.replaceAll('{', '${');
      tokens.push({ kind: 'string', text, quote });
      at = end + quote.length;
    } else {
      NAME.lastIndex = at;
      const name = NAME.exec(code)?.[0];
      const token: Token = { kind: name ? 'name' : 'sign', text: name ?? character };
      if ('([{'.includes(character)) open.push(tokens.length);
      else if (')]}'.includes(character)) {
        token.partner = open.pop();
        const opener = tokens[token.partner ?? -1];
        if (opener) opener.partner = tokens.length;
      }
      tokens.push(token);
      at += token.text.length;
    }
  }
  return tokens;
}
