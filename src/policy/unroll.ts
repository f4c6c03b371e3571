import { PACK_PREFIX } from './sources.js';

export const MAIN_FILE = `${PACK_PREFIX}main.rego`;

/** A rule of main.rego that goes through every package for one of its sets. */
const LOOP = /^_\w+ contains .* if \{\n(?:\t.*\n|\n)*?\tdata\.hookgate\.rules\[rule\]\.(\w+)\[.*\n\}\n/gm;

/**
 * Writes out main.rego's loops over the rules, which take a quarter of an evaluation in Wasm. A rule is left out
 * of a loop only if all its `texts` are known and none spells the name of that set.
 */
export function unrolled(main: string, texts: Map<string, (string | undefined)[]>): string {
  return main.replace(LOOP, (loop: string, set: string) =>
    [...texts]
      .filter(([, own]) =>
        own.some((text) => text === undefined || new RegExp(String.raw`\b${set}\b`).test(text)),
      )
      .map(([rule]) => loop.replace('some rule, ', 'some ').replace(/(?<!")\brule\b/g, `"${rule}"`))
      .join(''),
  );
}
