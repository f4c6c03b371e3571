// Compiles policies/ into the committed bundle. After a merge conflict in the bundle, run this again.
import { rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { programPath } from '../test/system/programs.js';

const compiler = new URL('../dist/policy-compiler.js', import.meta.url);
await build({
  stdin: {
    contents: "export * from './src/policy/compile.ts'; export * from './src/policy/bundle.ts';",
    resolveDir: '.',
  },
  outfile: 'dist/policy-compiler.js',
  bundle: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
});
const { compilePack, packBundle, DEFAULT_BUNDLE_FILE } = await import(compiler.href);
rmSync(compiler);

try {
  writeFileSync(DEFAULT_BUNDLE_FILE, await packBundle(await compilePack('policies', programPath('opa'))));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
