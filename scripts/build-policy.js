// Compiles policies/ into the committed bundle, and writes the JSON Schemas and the rule reference in docs/.
// After a merge conflict in any of them, run this again.
import { rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { programPath } from '../test/system/programs.js';
import { ruleReference } from './rule-reference.js';

const compiler = new URL('../dist/policy-compiler.js', import.meta.url);
await build({
  stdin: {
    contents: ['compile', 'bundle', 'input', 'settings']
      .map((name) => `export * from './src/policy/${name}.ts';`)
      .join(''),
    resolveDir: '.',
  },
  outfile: 'dist/policy-compiler.js',
  bundle: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
});
const { compilePack, packBundle, DEFAULT_BUNDLE_FILE, inputJsonSchema, settingsJsonSchema } = await import(
  compiler.href
);
rmSync(compiler);

const writeJson = (file, value) => writeFileSync(file, `${JSON.stringify(value, null, 2)}\n`);
writeJson('docs/policy-input.schema.json', inputJsonSchema());
writeJson('docs/policy-settings.schema.json', settingsJsonSchema());

try {
  const pack = await compilePack('policies', programPath('opa'));
  writeFileSync(DEFAULT_BUNDLE_FILE, await packBundle(pack));
  writeFileSync('docs/rules.md', ruleReference(pack));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
