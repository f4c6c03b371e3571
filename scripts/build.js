import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

/** It is only judged. It passes, and takes `check` through much of its code. */
const SAMPLE_COMMAND = `cd "$HOME" && for f in *.md; do git log -1 -- "$f" | grep -c x >> /tmp/n; done; curl -s a.example`;

const bundledLibraries = new Set();

async function bundle(options) {
  const { metafile } = await build({ bundle: true, format: 'esm', metafile: true, ...options });
  for (const input of Object.keys(metafile.inputs)) {
    const [library] = /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input) ?? [];
    if (library) bundledLibraries.add(library);
  }
  return metafile;
}

function noticeOf(library) {
  const { name, version, license } = JSON.parse(readFileSync(`${library}/package.json`, 'utf8'));
  const files = readdirSync(library).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  return [
    `${name} ${version} (${license})`,
    ...files.map((file) => readFileSync(`${library}/${file}`, 'utf8')),
  ].join('\n\n');
}

/**
 * Parts of libraries that are loaded at every start and never used. We supply all of Rego's built-ins and read
 * bodies ourselves, and these would bring a second YAML parser and every character encoding.
 */
const UNUSED = /node_modules.(@open-policy-agent.opa-wasm.src.builtins|body-parser).index\.js$/;
const leaveOutUnused = {
  name: 'leave-out-unused',
  setup: (bundler) => bundler.onLoad({ filter: UNUSED }, () => ({ contents: 'module.exports = {}' })),
};

const forNode = {
  // Libraries are bundled too: finding and linking their thousand files would slow every start by half.
  // Import zod as `* as z` and avoid `z.core`, or all its locales come along.
  external: ['@photostructure/sqlite'],
  mainFields: ['module', 'main'],
  plugins: [leaveOutUnused],
  // Names stay, for stack traces. Without comments the source is ASCII, which V8 keeps in half the memory.
  minifyWhitespace: true,
  minifySyntax: true,
  legalComments: 'none',
  lineLimit: 500,
  platform: 'node',
  target: 'node20',
};

// V8 would take the bytecode of an earlier build for that of any source of the same length.
for (const name of existsSync('dist') ? readdirSync('dist') : [])
  if (/^(chunks$|check)/.test(name)) rmSync(`dist/${name}`, { recursive: true });

const { outputs } = await bundle({
  ...forNode,
  entryPoints: {
    cli: 'src/cli/bin.ts',
    index: 'src/index.ts',
    embed: 'src/embed/index.ts',
    'audit-read-worker': 'src/audit/read-worker.ts',
    'audit-verify-worker': 'src/audit/verify-worker.ts',
    'audit-write-worker': 'src/audit/write-worker.ts',
    'hub-index-worker': 'src/fleet/hub/index-worker.ts',
    'hub-verify-worker': 'src/fleet/hub/verify-worker.ts',
    'redact-worker': 'plugins/redact/worker.ts',
    'resolve-hook': 'src/plugin-loader/resolve-hook.ts',
  },
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  splitting: true,
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
});

// What each chunk holds and imports, for the tests of what is loaded when.
writeFileSync('dist/contents.json', JSON.stringify({ outputs }));

// As one function in one file, `check` starts much sooner than from forty chunks.
await bundle({
  ...forNode,
  entryPoints: ['src/cli/main-check.ts'],
  outfile: 'dist/check.js',
  format: 'cjs',
  minifyIdentifiers: true,
  define: { 'import.meta.url': 'importMetaUrl' },
  banner: { js: "(function (require, importMetaUrl) { 'use strict';" },
  footer: { js: '})' },
});
execFileSync(process.execPath, ['scripts/compile-check.js', 'check', SAMPLE_COMMAND], {
  env: { HOME: '/home/nobody', HOOKGATE_STATE_DIR: 'dist/no-state' },
});

// A plugin that runs inside a host is one self-contained file, because nothing is installed beside it.
await bundle({
  entryPoints: readdirSync('src/hosts')
    .map((host) => ({ in: `src/hosts/${host}/plugin-entry.ts`, out: host }))
    .filter((entry) => existsSync(entry.in)),
  outdir: 'dist/in-host',
  // DeepSeek Harness supplies these, and crashes on a second copy.
  external: ['@deepseek-ai/*'],
  platform: 'node',
  target: 'node20',
});

await bundle({
  entryPoints: [
    { in: 'src/console/main.tsx', out: 'console' },
    { in: 'src/console/styles/index.css', out: 'console' },
    'src/console/index.html',
    'src/console/icon.svg',
  ],
  outdir: 'dist/console',
  loader: { '.html': 'copy', '.svg': 'copy' },
  minify: true,
  target: 'es2023',
});

writeFileSync('dist/THIRD-PARTY-NOTICES.txt', [...bundledLibraries].map(noticeOf).join('\n\n---\n\n'));
chmodSync('dist/cli.js', 0o755);
