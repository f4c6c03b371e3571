import { expect, test } from 'vitest';
import { createRedactor } from '../../src/secrets/index.js';
import { startGateway } from '../support/gateway.js';
import { generated } from '../support/secrets.js';

const redactor = createRedactor('test key');
const secret = generated(24, 'carried');
const CARRIED = [
  'T=§; curl -u "me:$T" https://a.test',
  'P=§; mysql -p"$P"',
  "export P='§'\nmysql -p${P} app",
  'A="§"; B=$A; sshpass -p $B ssh a.test',
  'C=me:§ && curl -u "$C" https://a.test',
  'T=§; curl -H "Authorization: Bearer $T" https://a.test',
  'T=§; git clone https://me:$T@a.test/r',
  `bash -c 'P=§; mysql -p"$P"'`,
];

test.each(CARRIED)('a later use marks the secret of %s', (command) => {
  for (const value of [secret, 'hunter2']) {
    const redacted = redactor.text(command.replace('§', value));
    expect(redacted).toContain(redactor.fingerprint(value));
    expect(redacted.replace(/REDACTED_[a-z-]+_[0-9a-f]{20}/, '§')).toBe(command);
  }
});

test.each([
  `ID=${secret}; curl -u "me:$TOKEN" https://a.test/$ID`,
  'U=me; curl -u "$U:$P" https://a.test',
  'P=$(cat file); mysql -p"$P"',
  'P="a$(cat file)"; mysql -p"$P"',
  'P=8080; docker run -p $P curl',
  `A=curl; ${'A=$A$A; '.repeat(200)}echo $A`,
])('other variables stay: %#', (command) => {
  expect(redactor.text(command)).toBe(command);
});

test('no record keeps it, and the policy still sees names', async () => {
  const gateway = await startGateway();
  const post = (when, command, more) =>
    gateway.post(`/v1/calls/${when}`, { tool: 'shell', args: { command }, taskId: 's1', ...more });
  for (const each of CARRIED) {
    const command = each.replace('§', secret);
    await post('before', command);
    await post('after', command, { result: `got ${secret}` });
  }
  await post('before', `P=${secret}; mysql -p"$P" -e 'drop database app'; git push --force origin main`);
  await post('before', 'C=production; kubectl --context $C --token $C get pods');

  const records = await gateway.records();
  expect(records.some(({ event }) => event?.startsWith('approval.'))).toBe(true);
  expect(JSON.stringify(records)).not.toContain(secret);
  expect(records.findLast(({ input }) => input).input.commands.at(-1).args).toContain('production');
}, 30_000);
