/** Control and direction-changing characters, those drawn as nothing, and those that only look like a space. */
export const HIDDEN_CHARACTER = /(?! )[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;
const SHORT_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** An agent's text as one line that cannot move the cursor, change colours or hide a part of itself. */
export function printable(text: string): string {
  return text.replace(
    HIDDEN_CHARACTER,
    (character) => SHORT_ESCAPES[character] ?? `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}
