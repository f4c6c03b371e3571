import { chmodSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

rmSync('dist/chunks', { recursive: true, force: true });

await build({
  entryPoints: {
    cli: 'src/cli/main.ts',
    index: 'src/index.ts',
    embed: 'src/embed/index.ts',
    'audit-read-worker': 'src/audit/read-worker.ts',
    'audit-verify-worker': 'src/audit/verify-worker.ts',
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

await build({
  entryPoints: [
    { in: 'src/console/main.tsx', out: 'console' },
    { in: 'src/console/styles/index.css', out: 'console' },
    'src/console/index.html',
    'src/console/icon.svg',
  ],
  outdir: 'dist/console',
  loader: { '.html': 'copy', '.svg': 'copy' },
  // Both are MIT-licensed, and are shipped inside the bundle.
  footer: {
    js: ['preact', 'uplot']
      .map((name) => `/*! ${name}\n${readFileSync(`node_modules/${name}/LICENSE`, 'utf8')}*/`)
      .join('\n'),
  },
  bundle: true,
  minify: true,
  format: 'esm',
  target: 'es2023',
});

chmodSync('dist/cli.js', 0o755);
