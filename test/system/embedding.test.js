import { expect, test } from 'vitest';
import { launch } from '../support/cli.js';
import { example } from '../support/embedding-examples.js';
import { startGateway } from '../support/gateway.js';

test('the curl example in docs/embedding.md', async () => {
  const gateway = await startGateway();
  const env = { ...gateway.env, STATE: gateway.state, URL: gateway.url };
  const run = () => launch('sh', ['-c', example('sh')], { env }).done;
  expect(JSON.parse((await run()).stdout)).toMatchObject({ result: 'hello' });
  expect((await gateway.records('host=my-agent')).map(({ kind }) => kind)).toEqual(['decision', 'outcome']);
  await gateway.stop();
  expect(await run()).toMatchObject({ code: 1, stdout: '' });
});
