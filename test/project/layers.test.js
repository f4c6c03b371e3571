import { readdirSync, readFileSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { launch } from '../support/cli.js';
import { scratchDirectory } from '../support/scratch.js';

const [, listing] = /```layers\n(.*?)\n```/s.exec(readFileSync('docs/architecture.md', 'utf8'));
const PARTS = listing.split('\n').flatMap((line, depth) => line.split(', ').map((name) => ({ name, depth })));

function fileOf({ name }) {
  if (name.endsWith('.ts')) return `src/${name}`;
  return name === 'plugins' ? 'plugins/some/file.ts' : `src/${name}/file.ts`;
}

function importOf(from, to) {
  const path = relative(dirname(fileOf(from)), fileOf(to)).replace(/\.ts$/, '.js');
  return `import '${path.startsWith('.') ? path : `./${path}`}';`;
}

test('every folder of the source has a layer', () => {
  const folders = readdirSync('src', { withFileTypes: true }).filter((entry) => entry.isDirectory());
  expect(PARTS.map(({ name }) => name)).toEqual(expect.arrayContaining(folders.map(({ name }) => name)));
});

test('the linter refuses each import from a higher layer, and no other', async () => {
  // Every part imports every part, one a line.
  const sources = PARTS.map((from) => [fileOf(from), PARTS.map((to) => importOf(from, to)).join('\n')]);
  const cwd = scratchDirectory({
    '.oxlintrc.json': readFileSync('.oxlintrc.json'),
    ...Object.fromEntries(sources),
  });
  const { stdout } = await launch(resolve('node_modules/.bin/oxlint'), ['--format', 'json'], { cwd }).done;

  const refused = JSON.parse(stdout)
    .diagnostics.filter(({ code }) => code.includes('no-restricted-imports'))
    .map(({ filename, labels }) => `${filename} imports ${PARTS[labels[0].span.line - 1].name}`);
  const upward = PARTS.flatMap((from) =>
    PARTS.filter((to) => to.depth < from.depth).map((to) => `${fileOf(from)} imports ${to.name}`),
  );
  expect(refused.toSorted()).toEqual(upward.toSorted());
});
