// Runs `check` once and keeps its bytecode, which then holds the functions that a verdict needs.
// Usage, by build.js: node scripts/compile-check.js check COMMAND
import { writeFileSync } from 'node:fs';
import { buildSync } from 'esbuild';

const [loader] = buildSync({ entryPoints: ['src/cli/check-script.ts'], write: false }).outputFiles;
const { checkScript } = await import(`data:text/javascript,${encodeURIComponent(loader.text)}`);

const { script, bytecode, run } = checkScript(new URL('../dist/', import.meta.url));
process.on('exit', () => writeFileSync(bytecode, script.createCachedData()));
run();
