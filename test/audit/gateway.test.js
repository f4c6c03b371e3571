import { expect, test } from 'vitest';
import { auditRecordSchema } from '../../src/audit/index.js';
import { startGateway } from '../support/gateway.js';

const shell = (command, more) => ({ tool: 'shell', args: { command }, taskId: 's1', ...more });

test('a call has a decision and an outcome that fit the schema', async () => {
  const gateway = await startGateway();
  const { body } = await gateway.post('/v1/calls/before', shell('ls', { callId: 'c1' }));
  await gateway.post('/v1/calls/after', shell('ls', { callId: 'c1', result: 'a.txt', exitCode: 0 }));

  const records = await gateway.records();
  expect(records).toMatchObject([
    { seq: 1, kind: 'event', event: 'policy.activated' },
    {
      seq: 2,
      kind: 'decision',
      effect: 'pass',
      callKey: body.callKey,
      subject: 'ls',
      input: { tool: 'shell' },
    },
    { seq: 3, kind: 'outcome', callKey: body.callKey, exitCode: 0, result: { size: 5, excerpt: 'a.txt' } },
  ]);
  for (const record of records) expect(auditRecordSchema.strict().parse(record)).toEqual(record);
});
