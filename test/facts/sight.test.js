import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createJudge } from '../../src/policy/index.js';
import { scratchDirectory } from '../support/scratch.js';

const judge = await createJudge();

/** The workspace is shared, and the home is that of another container unless a test says otherwise. */
function container() {
  const workspace = scratchDirectory({ '.git/HEAD': 'ref: refs/heads/fix\n', 'README.md': '' });
  symlinkSync('/home/agent/.ssh/id_ed25519', join(workspace, 'notes'));
  return { workspace, cwd: workspace, home: '/home/agent' };
}
const APART = { workspace: '/no/such/workspace', cwd: '/no/such/workspace', home: '/home/agent' };

async function verdict(command, place) {
  const caller = { host: 'http', user: 'agent', userProven: true, ...place };
  const { effect, input } = await judge.action({ tool: 'shell', command }, caller);
  return [effect, ...input.unknown.map(({ kind }) => kind)].join(' ');
}

test.each([
  ['npm test', 'pass'],
  ['cat README.md', 'pass unseen'],
  ['rm -rf build', 'pass unseen'],
  ['git push', 'pass unseen'],
  ['git push --force-with-lease origin fix', 'pass unseen'],
  ['git push --force-with-lease', 'ask unseen'],
  ['git push --force-with-lease origin HEAD', 'ask unseen'],
  ['cat ~/.ssh/id_ed25519', 'deny unseen'],
  ['ln -s ~/.ssh/id_ed25519 key; cat key', 'deny unseen'],
])('without the workspace, %s gives %s', async (command, expected) => {
  expect(await verdict(command, APART)).toBe(expected);
});

test.each([
  ['cat README.md', 'pass'],
  ['git push --force-with-lease', 'pass'],
  ['cat notes', 'deny unseen'],
  ['cat /var/notes', 'pass unseen'],
])('with only the workspace shared, %s gives %s', async (command, expected) => {
  expect(await verdict(command, container())).toBe(expected);
});

test('with the home and the workspace here, all is in sight', async () => {
  expect(await verdict('cat /var/notes', { ...container(), home: scratchDirectory() })).toBe('pass');
});
