import { matchesGlob } from '../paths/glob.js';
import { list, splitOnce } from '../text.js';
import type { Call } from './call.js';

interface Pattern {
  words: string[][];
  options: { absent: boolean; choices: [name: string, value?: string][] }[];
}

const compiled = new Map<string, Pattern[]>();

function compile(source: string): Pattern {
  const tokens = list(source);
  const isOption = (token: string) => /^[!-]/.test(token);
  return {
    words: tokens.filter((token) => !isOption(token)).map((token) => token.split('|')),
    options: tokens.filter(isOption).map((token) => ({
      absent: token[0] === '!',
      choices: token
        .replace(/^!/, '')
        .split('|')
        .map((choice) => splitOnce(choice, '=')),
    })),
  };
}

function matchesWords(wanted: string[][], words: string[]): boolean {
  let at = 0;
  let skips = false;
  for (const choices of wanted) {
    if (choices[0] === '...') {
      skips = true;
      continue;
    }
    const fits = (word = '') => choices.some((choice) => matchesGlob(choice, word));
    while (skips && at < words.length && !fits(words[at])) at++;
    if (at >= words.length || !fits(words[at++])) return false;
    skips = false;
  }
  return true;
}

/**
 * Whether a call fits one of several comma-separated patterns. In a pattern, plain words match the subcommand and
 * operands from the start, and `...` skips any of them. `--flag` or `--flag=value` must be present and `!--flag`
 * or `!word` absent. `|` separates choices, `*` is a wildcard, and an empty pattern fits every call.
 */
export function fits(call: Call, patterns: string): boolean {
  let all = compiled.get(patterns);
  if (!all) compiled.set(patterns, (all = patterns.split(',').map(compile)));
  const words = [...call.subcommand, ...call.operands];
  const isGiven = ([name, value]: [string, string?]) =>
    name[0] !== '-'
      ? words.includes(name)
      : value === undefined
        ? call.has(name)
        : call.values(name).some((each) => matchesGlob(value, each));
  return all.some(
    (pattern) =>
      matchesWords(pattern.words, words) &&
      pattern.options.every(({ absent, choices }) => choices.some(isGiven) !== absent),
  );
}
