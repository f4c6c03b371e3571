// oxlint-disable vitest/no-conditional-expect -- What must hold depends on how the input was taken.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { describeAction } from '../../src/facts/index.js';
import { PROGRAM_TABLES } from '../../src/facts/programs/run.js';
import { actionFactsSchema } from '../../src/facts/schema.js';
import { createJudge } from '../../src/policy/index.js';
import { CALLER, CASES, isStopped, shell } from '../facts/cases.js';
import { editedText, expectAlways, oddText, RAW_ERROR } from './support.js';

// No command here is ever run.

const SHELL_CASES = CASES.filter(({ action }) => action.command);
const COMMANDS = SHELL_CASES.map(({ action }) => action.command);
const SYNTAX = `$( ) \${ } $(( )) [[ ]] [ ] ( { \` ' " <<E <<< <( > >& | && || ; & # $ $a $@ \${a[ \${a:- a= a+= a=( * ? ** , = : . - -- @ !`;

const command = fc.constantFrom(...COMMANDS);
const program = fc.constantFrom(
  ...PROGRAM_TABLES.flatMap(Object.keys).flatMap((names) => names.split(/\s+/)),
);
const word = fc.constantFrom(...new Set(COMMANDS.flatMap((text) => text.split(' '))));
const piece = fc.oneof(fc.constantFrom(...SYNTAX.split(' ')), word, oddText);
const line = fc
  .tuple(program, fc.array(fc.oneof(word, word, piece), { maxLength: 5 }))
  .map((words) => words.flat().join(' '));
const script = fc.oneof(editedText(command, piece), line);

const ACTIONS = [
  ...Array(5).fill(shell),
  (code) => ({ tool: 'code', language: 'python', code }),
  (code) => ({ tool: 'code', language: 'javascript', code }),
  (text) => ({
    tool: 'patch',
    patch: `*** Begin Patch\n*** Update File: ${text}\n--- a/${text}\n+++ ${text}`,
  }),
  (text) => ({ tool: 'fetch', urls: [text, `file://${text}`, `https://${text}`] }),
  (text) => ({ tool: 'delete', paths: [text] }),
  (text) => ({ tool: 'search', paths: [text], include: text }),
  (query) => ({ tool: 'mcp', server: 'db', name: 'query', args: { query, path: query } }),
];
const asAction = fc.constantFrom(...ACTIONS);

test('any call gives facts that fit their schema', () =>
  expectAlways(3000, () => [
    fc.tuple(asAction, script).map(([make, text]) => make(text)),
    (action) => {
      const facts = actionFactsSchema.parse(describeAction(action, CALLER));
      for (const { kind, detail } of facts.unknown)
        if (kind === 'limit') expect(detail).not.toMatch(RAW_ERROR);
    },
  ]));

test('a stopped command stays stopped, whatever lines follow it', () =>
  expectAlways(600, async () => {
    const judge = await createJudge();
    // A later line could close an open quote.
    const isWhole = (action) => describeAction(action, CALLER).unknown.every(({ kind }) => kind !== 'syntax');
    const stopped = SHELL_CASES.filter(({ stops, action }) => stops && isWhole(action)).map(
      ({ action }) => action.command,
    );
    return [
      fc.tuple(fc.constantFrom(...stopped), script).map((lines) => lines.join('\n\n')),
      async (text) => expect(isStopped(await judge.action(shell(text), CALLER))).toBe(true),
    ];
  }));

function processorMs(action) {
  const start = process.cpuUsage();
  describeAction(action, CALLER);
  return process.cpuUsage(start).user / 1000;
}

test('time grows in proportion when a part of a call is repeated', () =>
  expectAlways(25, () => [
    fc.tuple(asAction, script, fc.noBias(fc.nat()), fc.oneof(fc.integer({ min: 1, max: 12 }), piece)),
    ([make, text, where, part]) => {
      const at = where % (text.length + 1);
      const unit = (typeof part === 'number' ? text.slice(at, at + part) : part) || ' ';
      // The parser is quadratic in the here-documents of one line, and only the watchdog ends that.
      fc.pre(!unit.includes('<<'));
      const timeAt = (size) =>
        processorMs(make(text.slice(0, at) + unit.repeat(size / unit.length) + text.slice(at)));
      const large = timeAt(64_000);
      // An eighth of the size takes an eighth of the time, or a 64th if the growth is quadratic.
      if (large > 500) expect(Math.min(large, timeAt(64_000)) / timeAt(8000)).toBeLessThan(24);
    },
  ]));
