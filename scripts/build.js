import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const bundledLibraries = new Set();

async function bundle(options) {
  const { metafile } = await build({ bundle: true, format: 'esm', metafile: true, ...options });
  for (const input of Object.keys(metafile.inputs)) {
    const [library] = /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input) ?? [];
    if (library) bundledLibraries.add(library);
  }
}

function noticeOf(library) {
  const { name, version, license } = JSON.parse(readFileSync(`${library}/package.json`, 'utf8'));
  const files = readdirSync(library).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  return [
    `${name} ${version} (${license})`,
    ...files.map((file) => readFileSync(`${library}/${file}`, 'utf8')),
  ].join('\n\n');
}

rmSync('dist/chunks', { recursive: true, force: true });

await bundle({
  entryPoints: {
    cli: 'src/cli/main.ts',
    index: 'src/index.ts',
    embed: 'src/embed/index.ts',
    'audit-read-worker': 'src/audit/read-worker.ts',
    'audit-verify-worker': 'src/audit/verify-worker.ts',
    'audit-write-worker': 'src/audit/write-worker.ts',
    'hub-index-worker': 'src/fleet/hub/index-worker.ts',
    'resolve-hook': 'src/plugin-loader/resolve-hook.ts',
  },
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  splitting: true,
  // Libraries are bundled too: finding and linking their thousand files would slow every start by half.
  // Import zod as `* as z` and avoid `z.core`, or all its locales come along.
  external: ['@photostructure/sqlite'],
  mainFields: ['module', 'main'],
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
  platform: 'node',
  target: 'node20',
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
