import { statSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { HookgateError } from '../errors.js';
import { DEFAULT_BUNDLE_FILE, readBundle, type Bundle } from './bundle.js';
import { readData, readSettings } from './directory.js';
import { Policy } from './policy.js';
import { isRego, isRegoTest, readSources } from './sources.js';
import { withEverySpelling } from './spellings.js';

export interface LoadOptions {
  /** The program that compiles Rego. It is needed only for a directory that has some. */
  opa?: string;
  /** An earlier build, whose Wasm is used again if the Rego has not changed. */
  previous?: Bundle;
}

let compiler: Promise<typeof import('./compile.js')> | undefined;

/** Loaded on demand, since its schemas would slow every start. */
export const loadCompiler = () => (compiler ??= import('./compile.js'));

async function buildDirectory(
  directory: string,
  pack: Bundle,
  { opa = 'opa', previous }: LoadOptions,
): Promise<Bundle> {
  const sources = { ...pack.sources, ...readSources(directory, (name) => isRego(name) && !isRegoTest(name)) };
  const taken = Object.keys(pack.data.hookgate.catalog);
  const { wasm, data } =
    [pack, previous].find((built) => isDeepStrictEqual(built?.sources, sources)) ??
    (await (await loadCompiler()).compile(sources, { opa, directory, taken }));

  const packed = Object.entries(data.hookgate.catalog).filter(([, info]) => !info.fromSettings);
  const catalog = Object.fromEntries(packed);
  const settings = readSettings(directory, catalog);
  for (const { name, reason, advice } of settings.commands)
    catalog[name] = { title: reason, advice, fromSettings: true };
  settings.commands = withEverySpelling(settings.commands);
  return { wasm, sources, data: { ...readData(directory), hookgate: { catalog, settings } } };
}

/** Loads a policy directory on top of the default pack, or a bundle file. With neither, the default pack alone. */
export async function loadPolicy(source?: string, options: LoadOptions = {}): Promise<Policy> {
  const pack = await readBundle(DEFAULT_BUNDLE_FILE);
  if (source === undefined) return Policy.start(pack, { trusted: true });

  const found = statSync(source, { throwIfNoEntry: false });
  if (!found) throw new HookgateError('invalid_config', `The policy ${source} does not exist.`);
  if (!found.isDirectory() && /\.(ya?ml|rego)$/i.test(source))
    throw new HookgateError(
      'invalid_config',
      `A policy is a directory or a bundle. For ${source}, give ${dirname(source)}`,
    );
  const bundle = found.isDirectory() ? await buildDirectory(source, pack, options) : await readBundle(source);
  return startBundle(bundle, pack);
}

export async function startBundle(bundle: Bundle, pack?: Bundle): Promise<Policy> {
  const { wasm } = pack ?? (await readBundle(DEFAULT_BUNDLE_FILE));
  return Policy.start(bundle, { trusted: Buffer.compare(bundle.wasm, wasm) === 0 });
}
