import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openingsOf } from '../../src/secrets/openings.js';
import { compile, matching } from '../../src/secrets/patterns.js';
import { RULES } from '../../src/secrets/rules.js';
import { createScanner } from '../../src/secrets/scan.js';
import { TOKENS } from '../support/secrets.js';

test.each([
  ['token|pwd', ['tok', 'pwd']],
  ['gh[po]_', ['ghp', 'gho']],
  [String.raw`SG\.\w`, ['SG.']],
  ['[?&](?:(?:x-)?sig|key)', ['?x-', '&x-', '?si', '&si', '?ke', '&ke']],
  ['(a[|(]|b)cd', ['a', 'bcd']],
  ['7z(?= )', ['7z']],
  ['ab*c', ['a']],
  ['a(?:bc){0,2}d', ['a']],
  ['a[b-d]', ['a']],
  ['a.c', ['a']],
  ['[^a]b', ['']],
])('a match of %s starts with one of %j', (source, openings) => {
  expect(openingsOf(source, 3)).toEqual(openings);
});

test('every rule starts with two known characters or more, so that it is seldom tried', () => {
  const openings = RULES.flatMap(({ finder }) => openingsOf(finder.source, 3));
  expect(openings.filter((opening) => opening.length < 2)).toEqual([]);
});

test('a scan finds what each pattern finds when it searches the whole text alone', () => {
  const sources = RULES.map(({ finder }) => finder.source);
  const scan = createScanner(sources.map((source, index) => matching(source, 'i', () => String(index))));
  const patterns = sources.map((source) => compile(source, 'gi'));
  const piece = fc.constantFrom(
    ...Object.values(TOKENS),
    ...'Password PWD token api_key Auth secret Cookie: ?sig= &X-Amz-Signature= ://u: :/u: @h'.split(' '),
    ...`curl |7z |Bearer |IDENTIFIED BY '|hunter22|é|😀|\u0170|=|=| |:|"|'|\n`.split('|'),
    // So many near misses make a finder search ahead.
    ...['key', 'sk-', '://'].map((opening) => opening.repeat(60)),
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 30, size: 'max' }), (pieces) => {
      const text = pieces.join('');
      const finds = scan(text);
      for (const [index, pattern] of patterns.entries()) {
        const expected = [...text.matchAll(pattern)].filter((match) =>
          match.findLast((group) => group !== undefined),
        );
        expect(finds.filter(({ finder }) => finder === index).map(({ end }) => end)).toEqual(
          expected.map((match) => match.index + match[0].length),
        );
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});
