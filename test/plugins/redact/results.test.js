import fc from 'fast-check';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { ResultRedactor } from '../../../plugins/redact/results.js';
import { bulkOf } from '../../../src/audit/shorten.js';
import { createRedactor } from '../../../src/secrets/index.js';
import { Thread } from '../../../src/support/thread.js';
import { generated, KEY_LINES, pem, TOKENS } from '../../support/secrets.js';

const KEY = 'a key';
const redactor = createRedactor(KEY);
const unusable = () => {
  throw new Error('read on the main thread');
};
const results = new ResultRedactor({ forModel: unusable, forSummary: unusable }, KEY);
afterAll(() => results.stopThreads());

const FILLER = 'Nothing to see in this line.\n'.repeat(10_000);
const echoed = generated(32);
const args = { command: `TOKEN=${echoed}; make` };

test('the thread gives what redacting the whole value here gives, wherever the secrets lie', async () => {
  const secret = fc.constantFrom(...Object.values(TOKENS), pem(KEY_LINES), 'pwd=x', echoed, '\ud800');
  const placed = fc.array(fc.tuple(fc.nat(FILLER.length), secret), { maxLength: 12 });
  await fc.assert(
    fc.asyncProperty(placed, fc.boolean(), async (secrets, asObject) => {
      const text = secrets.reduce(
        (all, [at, each]) => `${all.slice(0, at)} ${each} ${all.slice(at)}`,
        FILLER,
      );
      const content = asObject ? { result: '', resultObject: { lines: text.split('\n') } } : { result: text };
      const whole = redactor.forModel(content);
      expect((await results.forModel(content)) ?? { value: content, redactions: [] }).toEqual(whole);

      const kept = content.resultObject ?? text;
      const asText = asObject ? JSON.stringify : String;
      expect(await results.forRecord(content, redactor.forArguments(args).echoes)).toEqual(
        bulkOf(asText(redactor.value(kept, args)), asText(kept)),
      );
    }),
    { seed: 1, numRuns: 15 },
  );
});

test('a small result needs no thread', async () => {
  await expect(results.forModel({ result: 'done' })).rejects.toThrow('read on the main thread');
});

test('of thousands of secrets the model reads none, and the record keeps what it would have kept', async () => {
  const stem = generated(30);
  const lines = Array.from({ length: 8000 }, (_, index) => `pwd=p${index} ghp_${stem}${100_000 + index}`);
  // Only the last line shows that the first holds a secret.
  const result = ['P=hunter22', ...lines, 'mysql -p"$P"'].join('\n');

  const { value, redactions } = await results.forModel({ result });
  expect(value.result).not.toContain(stem);
  expect(redactions).toHaveLength(1000);

  const bulk = await results.forRecord({ result });
  expect(bulk).toEqual({ ...bulkOf(redactor.text(result), result), digest: expect.any(String) });
  expect(bulk.excerpt).toMatch(/^P=REDACTED_/);
  expect((await results.forRecord({ result: result.replace('p7999', 'q7999') })).digest).not.toBe(
    bulk.digest,
  );
});

test('the thread stops when it is idle, never while it works, and starts again', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  const own = new ResultRedactor(redactor, KEY);
  onTestFinished(() => own.stopThreads());
  const stop = vi.spyOn(Thread.prototype, 'stop');
  onTestFinished(() => stop.mockRestore());
  const content = { result: `${FILLER}${TOKENS.jwt}` };

  await own.forModel(content);
  const working = own.forModel(content);
  vi.runAllTimers();
  await working;
  expect(stop).not.toHaveBeenCalled();

  vi.runAllTimers();
  expect(stop).toHaveBeenCalledOnce();
  expect(await own.forModel(content)).toEqual(redactor.forModel(content));
});

test('a result with too many uses of variables to follow keeps none of their values', async () => {
  const result = `P=hunter22\n${'echo $P\n'.repeat(40_000)}mysql -p"$P"`;
  expect((await results.forRecord({ result })).excerpt).toMatch(/^P=REDACTED_rest_[0-9a-f]{20}$/);
});

test('a result of everyday size does not wait behind a huge one', async () => {
  await results.forModel({ result: FILLER });
  const huge = results.forModel({ result: `${TOKENS['github-token']}\n`.repeat(200_000) });
  const everyday = results.forModel({ result: FILLER });
  expect(await Promise.race([huge.then(() => 'huge'), everyday.then(() => 'everyday')])).toBe('everyday');
  await huge;
});

test('a thread that ends in mid-call fails that call, and the next one gets a new thread', async () => {
  const content = { result: `${FILLER.repeat(40)}${TOKENS.jwt}` };
  const [cutOff] = await Promise.allSettled([results.forModel(content), results.stopThreads()]);
  expect(cutOff.reason.message).toContain('stopping');
  expect((await results.forModel(content)).redactions).toMatchObject([{ kind: 'jwt' }]);
});
