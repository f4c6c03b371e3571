import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { withinDeadline } from '../../src/hooks/deadline.js';

const holdUpThread = (milliseconds) =>
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);

test('an answer that came while the thread was held up counts, and none at all still fails', async () => {
  const waits = [withinDeadline(sleep(220, 'done'), 200), withinDeadline(new Promise(() => {}), 200)];
  holdUpThread(250);
  expect(await Promise.allSettled(waits)).toMatchObject([
    { value: 'done' },
    { reason: { message: 'no answer within 200 ms' } },
  ]);
});
