import fc from 'fast-check';
import { vi } from 'vitest';

const SECONDS = Number(process.env.FUZZ_SECONDS ?? 0);
if (!(SECONDS >= 0)) throw new Error('FUZZ_SECONDS must be a number of seconds.');

vi.setConfig({ testTimeout: (SECONDS + 120) * 1000 });

/** Tries the same `numRuns` inputs each time or, with FUZZ_SECONDS, new ones. `prepare` gives the arbitrary and the check. */
export async function expectAlways(numRuns, prepare, mostRuns = 1e9) {
  const [inputs, check] = await prepare();
  const plan = SECONDS
    ? { numRuns: mostRuns, interruptAfterTimeLimit: SECONDS * 1000 }
    : { numRuns, seed: 1 };
  const result = await fc.check(
    fc.asyncProperty(inputs, async (input) => {
      await check(input);
    }),
    plan,
  );
  if (result.failed) throw new Error(fc.defaultReportMessage(result), { cause: result.errorInstance });
  if (SECONDS) console.log(`${result.numRuns} inputs from seed ${result.seed}`);
}

/** Unlike `fc.nat`, this has no taste for the ends of its range. */
const anywhere = fc.noBias(fc.nat());

const ODD_TEXT = [
  ...'| |\n|\r|\0|\x01|\x010\x02|\x03|\ud800|\u2028|\ufeff|é|%|\\|..|/|~|file:'.split('|'),
  ...'__proto__ constructor toString length -1 1e999 99999999999999999999'.split(' '),
];

export const oddText = fc.oneof(fc.constantFrom(...ODD_TEXT), fc.string({ unit: 'binary', maxLength: 4 }));

const oddValue = fc.oneof(
  oddText,
  fc.constantFrom(
    undefined,
    null,
    true,
    0,
    -1,
    0.5,
    1e300,
    [],
    [[]],
    [null],
    {},
    { toString: 1 },
    'x'.repeat(5000),
  ),
  fc.jsonValue({ maxDepth: 2 }),
);

/** One of `seeds`, with a few stretches removed, repeated or replaced by `pieces`. */
export function editedText(seeds, pieces = oddText) {
  const edit = fc.tuple(anywhere, fc.constantFrom(0, 0, 0, 1, 1, 3, 10, 40, -1, -10), pieces);
  return fc.tuple(seeds, fc.array(edit, { minLength: 1, maxLength: 4 })).map(([seed, edits]) =>
    edits.reduce((text, [where, length, piece]) => {
      const at = where % (text.length + 1);
      return text.slice(0, at) + piece + text.slice(Math.max(at + length, 0));
    }, seed),
  );
}

/** `bytes` with a few of them changed, and perhaps cut short. */
export function editedBytes(bytes) {
  const flips = fc.array(fc.tuple(anywhere, fc.integer({ min: 1, max: 255 })), {
    minLength: 1,
    maxLength: 3,
  });
  return fc
    .tuple(flips, fc.oneof({ arbitrary: fc.constant(-1), weight: 9 }, anywhere))
    .map(([changes, end]) => {
      const copy = Buffer.from(bytes);
      for (const [where, bits] of changes) copy[where % copy.length] ^= bits;
      return end < 0 ? copy : copy.subarray(0, end % copy.length);
    });
}

const placesIn = (holder) =>
  Object.entries(holder).flatMap(([key, value]) => [
    [holder, key],
    ...(typeof value === 'object' && value !== null ? placesIn(value) : []),
  ]);

/** The JSON of one of `seeds`, in which a few values are gone, of another type or a little longer. */
export function editedJson(seeds) {
  const edits = fc.array(fc.tuple(anywhere, oddValue, fc.boolean()), { minLength: 1, maxLength: 3 });
  return fc.tuple(fc.constantFrom(...seeds), edits).map(([seed, changes]) => {
    const root = { value: structuredClone(seed) };
    for (const [where, value, appends] of changes) {
      const places = placesIn(root);
      const [holder, key] = places[where % places.length];
      const isText = typeof holder[key] === 'string' && typeof value === 'string';
      holder[key] = appends && isText ? holder[key] + value : structuredClone(value);
    }
    return JSON.stringify(root.value ?? null);
  });
}

/** What the engine or a library says when our own check is missing. */
export const RAW_ERROR =
  /Cannot (read|convert|destructure|set) |is not (a function|iterable)|call stack|Invalid (array|string|time|typed)|is out of range|must be of type|error:[\dA-F]{8}|WebAssembly\.|The gateway failed/;
