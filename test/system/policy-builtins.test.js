import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BUILTINS } from '../../src/policy/builtins/index.js';
import { unpackFiles } from '../../src/policy/bundle.js';
import { instantiate } from '../../src/policy/wasm.js';
import { scratchDirectory } from '../support/scratch.js';
import { programPath } from './programs.js';

const q = JSON.stringify;
const sample = (arbitrary, numRuns = 60) => fc.sample(arbitrary, { seed: 7, numRuns });
const product = (first, ...rest) =>
  rest.length === 0
    ? first.map((one) => [one])
    : first.flatMap((one) => product(...rest).map((more) => [one, ...more]));

const TEXTS = ['', 'a', 'banana', 'a,b,,c,', 'Héllo wörld 😀', 'a\nb\t"c"\\', ' aXbxc ', 'aaa'].map((text) =>
  q(text),
);
const PATTERNS = [
  '',
  ',',
  'a*',
  '(?i)x',
  '\\s+',
  '(a)(n)?',
  '(?P<first>\\w)',
  '^',
  '$',
  '\\b',
  '.',
  '[[:alpha:]]+',
  '\\pL',
  '(',
  '(?=a)',
].map((text) => q(text));
const OPERANDS = [
  '"text"',
  '"é\\n\\u0001😀"',
  '42',
  '-7',
  '0',
  '2.5',
  '0.125',
  '-1234567.891',
  '0.00001234',
  '1700000000123456789',
  'true',
  'null',
  '[1, "a"]',
  '{"b", "a", 3}',
  'set()',
  '{"k": {"z": 1, "a": [true]}, 1: 2}',
];
const VERBS = [
  '%v',
  '%s',
  '%d',
  '%5d|',
  '%-6v|',
  '%05d',
  '%+d',
  '%o',
  '%f',
  '%.2f',
  '%.0f',
  '%8.3f',
  '%e',
  '%g',
  '%.3g',
  '%t',
  '%T',
  '%.2s',
  '%10s|',
];
const COLLECTIONS = [
  '[]',
  '[1, 2, 3]',
  '[2, 3]',
  '[1, 3]',
  '[1, 1]',
  '{1, 3}',
  '{1, 2, 3}',
  'set()',
  '{}',
  '{"a": 1}',
  '{"a": 1, "b": {"c": [1, 2], "d": {1, 2}}}',
  '{"b": {"c": [2], "d": {1}}}',
  '"a"',
];
const MOMENTS = [
  '0',
  '-1',
  '1709210096123456789',
  '1711846800000000000',
  ...sample(fc.bigInt(0n, 4n * 10n ** 18n), 6).map(String),
];
const ZONED = product(MOMENTS, ['', 'America/New_York', 'Europe/Berlin', 'Asia/Kolkata', 'Nowhere/Land']).map(
  ([ns, zone]) => `[${ns}, ${q(zone)}]`,
);
const LAYOUTS = [
  'RFC3339',
  'RFC3339Nano',
  'RFC1123',
  'RFC822Z',
  'ANSIC',
  'RFC850',
  '2006-01-02',
  '1/2/06 3:04:05.000 PM',
  'January _2 002 Z0700 -07 pm',
  '20060102T150405',
];
const glob = fc
  .array(fc.tuple(fc.constantFrom('a', 'b', '.', '[a-c]', '[x-z]'), fc.constantFrom('', '', '', '+')), {
    minLength: 1,
    maxLength: 4,
  })
  .map((steps) => q(steps.flat().join('')));
const PREFIXES = ['"ba"', '"na"', '""', '["x", "ban"]', '{"ana", "b"}', '[]', '[1]', '1'];

/** The arguments to try, as Rego. */
const CASES = {
  sprintf: [
    ...product(['"%x"', '"%X"', '"%#x"', '"%b"', '"%+v"'], ['[255]', '[-7]', '[0]']),
    ...product(['"%x"', '"%X"'], ['["é!"]', '[[1]]']),
    ...product(
      VERBS.map((verb) => q(verb)),
      OPERANDS.map((operand) => `[${operand}]`),
    ),
    ...product(
      ['"%q"', '"%#v"'],
      TEXTS.map((text) => `[${text}]`),
    ),
    ...product(
      ['"%s %s"', '"100%%"', '"%"', '"%[2]v %[1]v"', '"%[3]v"', '"none"'],
      ['[]', '["a"]', '["a", 2]', '"a"'],
    ),
  ],
  'strings.any_prefix_match': product(['"banana"', '["x", "banana"]', 'set()'], PREFIXES),
  'strings.any_suffix_match': product(['"banana"', '{"x", "banana"}', '[]'], PREFIXES),
  'strings.count': product(TEXTS, ['""', '"a"', '"aa"', '"😀"', '1']),
  indexof_n: product(TEXTS, ['""', '"a"', '"aa"', '"😀"', '"l"']),
  'glob.quote_meta': product(['"*.a?[b]{c,d}\\\\!-"', '"plain"']),
  'crypto.md5': product(TEXTS),
  'crypto.sha1': product(TEXTS),
  'crypto.sha256': product([...TEXTS, '1']),
  'net.cidr_is_valid': product([
    ...[
      '10.0.0.0/8',
      '10.0.0.1',
      '10.0.0.0/33',
      '010.0.0.0/8',
      '1.2.3/8',
      '::1/128',
      '::/129',
      'fe80::1%eth0/64',
      '::ffff:1.2.3.4/100',
      '1.2.3.4/08',
      '',
    ].map((text) => q(text)),
    '1',
  ]),
  trace: [['"note"']],
  'object.subset': product(COLLECTIONS, COLLECTIONS),
  'regex.find_n': product(PATTERNS, TEXTS, ['-1', '2']),
  'regex.split': product(PATTERNS, TEXTS),
  'regex.replace': product(TEXTS, PATTERNS, ['"-"', '"<$1|${1}x|$1x|$first|$$|$>"']),
  'regex.template_match': product(
    ['"urn:{.*}"', '"a.{[0-9]{2}}"', '"{a"', '"a}"', '"{a|b}c"'],
    ['"urn:x"', '"a.12"', '"ax12"', '"bc"'],
    ['"{"'],
    ['"}"', '"}}"'],
  ),
  'regex.globs_match': [
    ...sample(fc.tuple(glob, glob), 150),
    ...product(
      ['"a.*"', '".*b"', '"[a-c]*x"', '"*"', '"[a"', '"a\\\\.b"'],
      ['"ab"', '"a.b"', '"x"', '"b.*"'],
    ),
  ],
  'time.date': product([...MOMENTS, ...ZONED, '"x"', '[]', '1e30']),
  'time.clock': product([...MOMENTS, ...ZONED]),
  'time.weekday': product([...MOMENTS, ...ZONED]),
  'time.format': [
    ...product(MOMENTS),
    ...product(ZONED, LAYOUTS).map(([time, layout]) => [time.replace(']', `, ${q(layout)}]`)]),
  ],
  'time.diff': product([...MOMENTS, ...ZONED.slice(10, 20)], MOMENTS),
  'time.add_date': product(MOMENTS, ['0', '1', '500'], ['0', '-13'], ['0', '31']),
  'time.parse_duration_ns': product(
    [
      '0',
      '1h30m',
      '-1.5h',
      '.5s',
      '1.s',
      '+3ms2us1ns',
      '1µs',
      '2d',
      '1w1y',
      '1',
      'h',
      '',
      '1 h',
      '1x',
      '9999999h',
    ].map((text) => q(text)),
  ),
  'time.parse_rfc3339_ns': product(
    [
      '2024-02-29T12:34:56Z',
      '2024-02-29T12:34:56.123456789123+05:30',
      '2023-02-29T00:00:00Z',
      '2024-01-01',
      '2024-01-01t00:00:00z',
      '2024-01-01T24:00:00Z',
      '1500-01-01T00:00:00Z',
      '1969-12-31T23:59:59.5-01:00',
    ].map((text) => q(text)),
  ),
  'time.parse_ns': product(
    LAYOUTS.map((layout) => q(layout)),
    [
      '2024-02-29',
      '2024-2-29',
      '2024-02-29T01:02:03.5Z',
      'Thu, 29 Feb 2024 12:34:56 UTC',
      '29 feb 24 12:34 -0800',
      'Sat Feb  3 04:05:06 2024',
      'Thursday, 29-Feb-24 12:34:56 GMT',
      '2/3/69 12:04:05.250 AM',
      '2/3/24 1:04:05.250 PM',
      '20240229T123456',
    ].map((text) => q(text)),
  ),
};

/** Evaluates each call in OPA and in our engine. Results are compared as Rego prints them, which rounds nothing. */
async function evaluateBoth(name, calls) {
  // Going through `object.get` hides the arguments' types, so that wrong ones reach the built-in.
  const parameters = calls[0].map((_, index) => `a${index}`).join(', ');
  const source = `package hookgate
call(${parameters}) := json.marshal(${name}(${parameters.replace(/a\d/g, 'object.get({0: $&}, 0, 0)')}))
${calls.map((args, index) => `decision["${index}"] := call(${args.join(', ')})`).join('\n')}`;
  const cwd = scratchDirectory({ 'calls.rego': source });
  const opa = (...args) => execFileSync(programPath('opa'), args, { cwd, encoding: 'utf8' });
  const theirs = JSON.parse(opa('eval', '--format=raw', '--data=calls.rego', 'data.hookgate.decision'));
  const ours = (await compiled(cwd))('{}', '');
  const labelled = (results) =>
    Object.fromEntries(calls.map((args, index) => [args.join(', '), normalised(results[index])]));
  return { theirs: labelled(theirs), ours: labelled(ours) };
}

// The two escape strings differently. Numbers stay as text.
const normalised = (json) => (json === undefined || /^-?\d+$/.test(json) ? json : JSON.parse(json));

async function compiled(cwd) {
  execFileSync(
    programPath('opa'),
    ['build', '--target=wasm', '--entrypoint=hookgate/decision', 'calls.rego'],
    { cwd },
  );
  const files = await unpackFiles(readFileSync(join(cwd, 'bundle.tar.gz')));
  return instantiate(await WebAssembly.compile(files.get('policy.wasm')), {});
}

test.each(Object.entries(CASES))('%s gives what opa eval gives', async (name, calls) => {
  const { theirs, ours } = await evaluateBoth(name, calls);
  expect(Object.values(theirs).some((result) => result !== undefined)).toBe(true);
  const differences = Object.keys(theirs).filter((call) => q(ours[call]) !== q(theirs[call]));
  expect(differences.map((call) => `${call}: ${q(ours[call])}, but in OPA ${q(theirs[call])}`)).toEqual([]);
});

test("time.now_ns is the input's time, and every other built-in is compared above", async () => {
  const evaluate = await compiled(
    scratchDirectory({ 'calls.rego': 'package hookgate\ndecision := json.marshal(time.now_ns())' }),
  );
  expect(evaluate('{}', '2024-02-29T12:34:56.789Z')).toBe('1709210096789000000');
  expect([...Object.keys(CASES), 'time.now_ns'].sort()).toEqual(Object.keys(BUILTINS).sort());
});
