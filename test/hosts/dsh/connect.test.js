import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { openConnection } from '../../../src/hosts/connection.js';
import { dsh } from '../../../src/hosts/dsh/index.js';
import { PatchFile } from '../../../src/hosts/dsh/patch-file.js';
import { StateDirectory } from '../../../src/state/directory.js';
import { startGateway } from '../../support/gateway.js';
import { replaceInFile, scratchDirectory, writeFiles } from '../../support/scratch.js';

const PLUGIN = 'file:///home/a%20b/hookgate.mjs';
const OWN = `# My patches
- id: approval # stays
  config:
    policy: !!js "process.env.DSH_POLICY ?? 'ask'"
    mode: !!js process.env.DSH_MODE
`;

function patchFile(text, path = join(scratchDirectory(), 'cordis.patch.yml')) {
  writeFileSync(path, text);
  return new PatchFile(path);
}

test.for([
  ['comments and !!js', OWN, OWN],
  ['CRLF', OWN.replaceAll('\n', '\r\n'), OWN.replaceAll('\n', '\r\n')],
  ['a byte order mark', `\uFEFF${OWN}`, OWN],
  ['no last line break', OWN.trimEnd(), OWN],
  ['an empty list', '[]\n', undefined],
  ['nothing', '', undefined],
  ['only a comment', '# Later\n', expect.stringMatching(/# Later.*\[]|\[].*# Later/s)],
  ['a comment and an empty list', '# Later\n[]\n', expect.stringMatching(/# Later.*\[]|\[].*# Later/s)],
])('a patch file with %s gains our row and loses it again', ([, text, after]) => {
  const connected = patchFile(text).withRow(PLUGIN);

  expect(patchFile(connected).row()).toEqual({ id: 'hookgate', name: PLUGIN });
  expect(patchFile(connected).withRow(PLUGIN)).toBe(connected);
  expect(patchFile(connected).withoutRow()).toEqual(after);
});

test("the user's patches mean the same afterwards", () => {
  const path = join(scratchDirectory(), 'cordis.patch.yml');
  const row = fc.record(
    { id: fc.string(), config: fc.dictionary(fc.string(), fc.string()) },
    { noNullPrototype: true },
  );
  const patches = fc.array(fc.oneof(row, fc.record({ insert: fc.array(row) })), { minLength: 1 });
  const property = fc.property(patches, fc.constantFrom('block', 'flow'), (own, collectionStyle) => {
    const text = stringify(own, { collectionStyle });
    const connected = patchFile(text, path).withRow(PLUGIN);
    expect(parse(connected).slice(0, -1)).toEqual(parse(text));
    expect(parse(patchFile(connected, path).withoutRow())).toEqual(parse(text));
  });
  fc.assert(property, { seed: 4, numRuns: 60 });
});

test.for(['id: approval\n', '- id: [\n'])(
  'a patch file that dsh could not read is left alone: %j',
  async (text) => {
    const { hookgate, home } = await startGateway({ home: { '.dsh/cordis.patch.yml': text } });
    const { code, stderr } = await hookgate('connect', 'dsh');

    expect(code).not.toBe(0);
    expect(stderr).toContain('cordis.patch.yml cannot be read');
    expect(readFileSync(join(home, '.dsh/cordis.patch.yml'), 'utf8')).toBe(text);
    expect(existsSync(join(home, '.dsh/profiles'))).toBe(false);
  },
);

test('connect follows DSH_HOME and stores no token, and disconnect needs no gateway', async () => {
  const { hookgate, home, token, stop } = await startGateway({ env: { DSH_HOME: '~/elsewhere' } });
  const files = ['profiles/hookgate.mjs', 'cordis.patch.yml'].map((name) => join(home, 'elsewhere', name));
  await hookgate('connect', 'dsh');

  for (const file of files) expect(readFileSync(file, 'utf8')).not.toContain(token('agent'));
  await stop();
  expect((await hookgate('disconnect', 'dsh')).code).toBe(0);
  expect(files.filter((file) => existsSync(file))).toEqual([]);
});

const override = (home) => {
  const path = join(home, '.dsh/cordis.patch.yml');
  writeFileSync(
    path,
    `${readFileSync(path, 'utf8')}- { id: hookgate, disabled: !!js process.env.DSH_OFF }\n`,
  );
};

test.for([
  ['a disabled row', override, /disables the row/],
  [
    'a damaged plugin',
    (home) => writeFileSync(join(home, '.dsh/profiles/hookgate.mjs'), '{'),
    /cannot be loaded/,
  ],
  ['a missing plugin', (home) => rmSync(join(home, '.dsh/profiles/hookgate.mjs')), /is missing/],
  [
    'a row for another file',
    (home) => replaceInFile(join(home, '.dsh/cordis.patch.yml'), '.mjs', '.js'),
    /does not name/,
  ],
])('doctor reports %s, and connect mends it', async ([, damage, report]) => {
  const { hookgate, home } = await startGateway();
  await hookgate('connect', 'dsh');
  damage(home);

  expect(await hookgate('doctor')).toMatchObject({ code: 1, stdout: expect.stringMatching(report) });
  await hookgate('connect', 'dsh');
  expect(await hookgate('doctor')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('DeepSeek Harness: enforcing'),
  });
});

test('what could come to switch it off is a warning', async () => {
  const { hookgate, home, state, env, project } = await startGateway({ env: { DSH_HOME: '~/elsewhere' } });
  await hookgate('connect', 'dsh');
  replaceInFile(join(home, 'elsewhere/profiles/hookgate.mjs'), '127.0.0.1', 'localhost');
  writeFiles(home, { 'elsewhere/profiles/web/node_modules/@deepseek-ai/dsh-tools/package.json': '{}' });
  const connection = await openConnection({
    state: new StateDirectory(state),
    user: 'a',
    home,
    env,
    cwd: project,
  });

  expect(dsh.problems(connection)).toMatchObject(
    [/was edited/, /second copy/, /guards only/].map((words) => ({
      level: 'warning',
      problem: expect.stringMatching(words),
    })),
  );
});
