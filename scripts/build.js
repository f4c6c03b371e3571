import { chmodSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

rmSync('dist/chunks', { recursive: true, force: true });

await build({
  entryPoints: {
    cli: 'src/cli/main.ts',
    index: 'src/index.ts',
    'audit-read-worker': 'src/audit/read-worker.ts',
    'audit-write-worker': 'src/audit/write-worker.ts',
    'resolve-hook': 'src/plugin-loader/resolve-hook.ts',
  },
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  // Libraries are bundled too: finding and linking their thousand files would double the time of every start.
  external: ['@photostructure/sqlite'],
  mainFields: ['module', 'main'],
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
  platform: 'node',
  format: 'esm',
  target: 'node20',
});

// A plugin that runs inside a host is one self-contained file, because nothing is installed beside it.
await build({
  entryPoints: readdirSync('src/hosts')
    .map((host) => ({ in: `src/hosts/${host}/plugin-entry.ts`, out: host }))
    .filter((entry) => existsSync(entry.in)),
  outdir: 'dist/in-host',
  // DeepSeek Harness supplies these, and crashes on a second copy.
  external: ['@deepseek-ai/*'],
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20',
});

chmodSync('dist/cli.js', 0o755);
