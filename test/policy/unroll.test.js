import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { unrolled } from '../../src/policy/unroll.js';

const MAIN = readFileSync('policies/main.rego', 'utf8');
const setsOf = (texts) => unrolled(MAIN, new Map(Object.entries(texts))).match(/rules\[.*?\]\.\w+/g);

test('every loop of main.rego is written out for the rules that spell its set', () => {
  const texts = { first: ['deny contains 1', 'change contains {}'], second: ['ask contains "allowed"'] };
  expect(setsOf(texts)).toEqual(['rules["first"].deny', 'rules["second"].ask', 'rules["first"].change']);
});

test('a rule whose text is not known stays in every loop', () => {
  expect(setsOf({ unseen: [undefined] })).toEqual(
    ['deny', 'ask', 'allow', 'change'].map((set) => `rules["unseen"].${set}`),
  );
});
