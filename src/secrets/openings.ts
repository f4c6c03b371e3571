/** Past anything but a literal only brackets and bars matter, and fewer tokens make for a quicker start. */
const TOKEN = /\((?:\?(?:<?[=!]|:))?|[|)?\w :/-]|\\\.|\[[\w?&]+\]|(?:\\.|\[(?:\\.|[^\]\\])*\]|[^()|])+/g;
/** A token that stands for one of a few characters, which it lists. */
const LITERAL = /^(?:([\w :/-])|\\(\.)|\[([\w?&]+)\])$/;

/** The alternatives of the group that opens at the first token, and the tokens after it. */
function group(tokens: string[]): [alternatives: string[][], after: string[]] {
  const alternatives: string[][] = [];
  let start = 1;
  let index = 1;
  for (let depth = 1; depth > 0; index++) {
    const token = tokens[index]!;
    if (token.startsWith('(')) depth++;
    else if (depth === 1 && (token === '|' || token === ')')) {
      alternatives.push(tokens.slice(start, index));
      start = index + 1;
    }
    if (token === ')') depth--;
  }
  return [alternatives, tokens.slice(index)];
}

function openings(tokens: string[], length: number): string[] {
  const [first] = tokens;
  if (length === 0 || first === undefined) return [''];
  const characters = LITERAL.exec(first)?.findLast(Boolean)?.split('');
  if (!characters && first !== '(' && first !== '(?:') return [''];
  const [alternatives, after] = characters ? [[[first]], tokens.slice(1)] : group(tokens);
  if (/^[*+{]/.test(after[0] ?? '')) return [''];
  if (after[0] === '?')
    return [...alternatives, []].flatMap((each) => openings(each.concat(after.slice(1)), length));
  if (!characters) return alternatives.flatMap((each) => openings(each.concat(after), length));
  return openings(after, length - 1).flatMap((rest) => characters.map((character) => character + rest));
}

/**
 * Every match of a pattern starts with one of these, which have up to `length` characters. An opening ends early at
 * anything but a literal, a list of them or a choice, so it may be too short but is never wrong.
 */
export function openingsOf(source: string, length: number): string[] {
  return [...new Set(openings(`(?:${source})`.match(TOKEN)!, length))];
}
