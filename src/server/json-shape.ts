export const MAX_NESTING = 128;
const MAX_VALUES = 250_000;

const [QUOTE, BACKSLASH, COMMA] = [0x22, 0x5c, 0x2c];
// A square bracket differs from the curly one in this bit alone.
const [CASE_BIT, OPEN, CLOSE] = [0x20, 0x7b, 0x7d];

function endOfString(json: string, start: number): number {
  for (let at = start; (at = json.indexOf('"', at + 1)) !== -1;) {
    let before = at - 1;
    while (json.charCodeAt(before) === BACKSLASH) before--;
    if ((at - before) % 2 === 1) return at;
  }
  return json.length;
}

/** The limit that a JSON text is past, if any. It comes before parsing, which makes a gigabyte of 32 MB of `[],`. */
export function shapeProblem(json: string): string | undefined {
  let [depth, values] = [0, 0];
  for (let at = 0; at < json.length; at++) {
    const code = json.charCodeAt(at);
    if (code === QUOTE) at = endOfString(json, at);
    else if ((code | CASE_BIT) === CLOSE) depth--;
    else if (code === COMMA || (code | CASE_BIT) === OPEN) {
      if (code !== COMMA && ++depth > MAX_NESTING) return `nested more than ${MAX_NESTING} levels deep`;
      if (++values > MAX_VALUES) return `made of more than ${MAX_VALUES} values`;
    }
  }
  return undefined;
}
