import { hash } from 'node:crypto';
import { expect, test } from 'vitest';
import { shortenHereDocuments } from '../../plugins/audit/here-documents.js';
import { startGateway } from '../support/gateway.js';

const body = `${'a line of text\n'.repeat(40)}the last line\n`;
const summary = `${body.slice(0, 200)}… [${body.length} bytes, sha256 ${hash('sha256', body)}]\n`;

test.each([
  'cd a && cat > f <<EOF && ls\n§EOF\nmake',
  "cat <<'A' >> a/f.txt\n§A\ntee -a g > /dev/null <<B\n§B",
])('a saved here-document is shortened: %j', (command) => {
  expect(shortenHereDocuments(command.replaceAll('§', body), 256)).toBe(command.replaceAll('§', summary));
});

test('a command that the parser is slow on gets its verdict and its record', async () => {
  const gateway = await startGateway();
  const call = { tool: 'shell', args: { command: `cat ${'<<E'.repeat(1_000_000)}` }, canPrompt: true };
  expect((await gateway.post('/v1/calls/before', call)).body.effect).toMatch(/^(ask|deny)$/);
  const { records } = (await gateway.get('/v1/audit?kind=decision')).body;
  expect(records).toMatchObject([{ args: { command: { size: 3_000_004 } } }]);
});

test.each([
  'cat > f <<EOF\nshort\nEOF',
  'bash <<EOF\n§EOF',
  'python3 - > f <<EOF\n§EOF',
  'psql <<EOF\n§EOF',
  'cat <<EOF | sh\n§EOF',
  'tee f <<EOF | sh\n§EOF',
  'cat > >(sh) <<EOF\n§EOF',
  'eval "$(cat <<EOF\n§EOF\n)"',
  'cat > f <<EOF\n§$(make)\nEOF',
  'cat > a/f.sh <<EOF\n§EOF\ncd a; ./f.sh',
  'F=f.sh; cat > $F <<EOF\n§EOF\nsh f.sh',
  `cat > f <<EOF\n§EOF\n${'$('.repeat(500)}`,
])('one that is short or may be run stays: %#', (each) => {
  const command = each.replace('§', body);
  expect(shortenHereDocuments(command, 256)).toBe(command);
});

test('records keep no bulky content, and say when they cannot be replayed', async () => {
  const gateway = await startGateway();
  const command = `cat > f <<EOF\n${body}EOF\nmake`;
  await gateway.post('/v1/calls/before', { tool: 'shell', args: { command } });
  await gateway.post('/v1/calls/after', { tool: 'shell', args: { command }, result: '' });
  for (const text of [body, 'short'])
    await gateway.post('/v1/calls/before', { tool: 'mcp__notes__add', args: { text } });

  expect(JSON.stringify(await gateway.records())).not.toContain('the last line');
  const [shell, long, short] = await gateway.records('kind=decision');
  expect(shell.subject).toBe(command.replace(body, summary));
  expect(shell.args.command).toBe(shell.subject);
  expect(long.input.mcp.args.text).toMatchObject({ size: body.length, digest: hash('sha256', body) });
  expect(short.input.mcp.args).toEqual({ text: 'short' });
  expect([shell, long, short].map(({ shortened }) => shortened)).toEqual([undefined, true, undefined]);
}, 30_000);
