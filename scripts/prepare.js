// What npm runs after `npm ci`, before packing, and when it installs from a git URL: the build and its types.
import { execSync } from 'node:child_process';
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';

// To install a git URL globally, npm runs this without first installing the tools that the build needs.
if (process.env.npm_config_global === 'true' && !existsSync('node_modules/esbuild')) {
  console.error(
    'npm cannot build a package that it installs globally. Use: npm install -g "$(npm pack --silent URL)"',
  );
  process.exit(1);
}

await import('./build.js');

rmSync('dist/types', { recursive: true, force: true });
execSync('tsc -p tsconfig.types.json', { stdio: 'inherit' });

// The compiler declares all that the entry points import, and their types reach only a small part of that.
const entryPoints = 'dist/types/src/index.d.ts dist/types/src/embed/index.d.ts';
const listed = execSync(`tsc --ignoreConfig --listFilesOnly --module nodenext ${entryPoints}`, {
  encoding: 'utf8',
});
const reached = new Set(listed.split(/\r?\n/).map((file) => resolve(file)));
for (const name of readdirSync('dist/types', { recursive: true })) {
  const file = resolve('dist/types', name);
  if (file.endsWith('.d.ts') && !reached.has(file)) rmSync(file);
}
