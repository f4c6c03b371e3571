import Module, { register } from 'node:module';
import { pathToFileURL } from 'node:url';
import { packageFile } from '../package.js';

const SDK_NAMES = ['@bitclub.ai/opendesk-plugin-sdk', 'hookgate'];

let aliased = false;

/** Makes the SDK's names resolve to our exports, so that a plugin needs no `node_modules` of its own. */
export function aliasSdk(): void {
  if (aliased) return;
  aliased = true;
  const sdk = packageFile('dist', 'index.js');

  const data = new Map(SDK_NAMES.map((name) => [name, pathToFileURL(sdk).href]));
  register(pathToFileURL(packageFile('dist', 'resolve-hook.js')), { data });

  // Before Node 22.15 there is no public way to take part in `require`.
  const loader = Module as unknown as { _resolveFilename: (request: string, ...rest: unknown[]) => string };
  const resolveFilename = loader._resolveFilename;
  loader._resolveFilename = (request, ...rest) =>
    SDK_NAMES.includes(request) ? sdk : resolveFilename.call(Module, request, ...rest);
}
