/** Gemini CLI replaces `$NAME` even between single quotes, so nothing may follow a `$` directly. */
export function shellQuote(word: string): string {
  return `'${word.replaceAll("'", `'\\''`).replaceAll('$', () => "$''")}'`;
}
