import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { gunzipSync, gzipSync } from 'node:zlib';
import { packTar, unpackTar } from 'modern-tar';
import { HookgateError, messageOf } from '../errors.js';
import { packageFile } from '../package.js';
import { describeIssues } from '../support/validate.js';
import { settingsSchema, type Settings } from './settings.js';

const MAX_UNPACKED_BYTES = 64 * 1024 * 1024;

/** Not named `.tar.gz`, or `opa test policies` would load it beside its own sources. */
export const DEFAULT_BUNDLE_FILE = packageFile('policies', 'default.bundle');

/** What a rule's `METADATA` says of it. */
export interface RuleInfo {
  title?: string;
  description?: string;
  advice?: string;
  owasp?: unknown;
  /** It protects the guard itself, and takes no exceptions. */
  guard?: boolean;
  /** It is one of the `commands` in policy.yaml. */
  fromSettings?: true;
}

/** A compiled policy with its sources and data. */
export interface Bundle {
  wasm: Uint8Array;
  /** Rego text by relative path. */
  sources: Record<string, string>;
  data: { hookgate: { catalog: Record<string, RuleInfo>; settings: Settings } };
}

/** The same policy has the same revision on every machine. */
export function revisionOf({ wasm, data }: Bundle): string {
  return createHash('sha256').update(wasm).update(JSON.stringify(data)).digest('hex').slice(0, 16);
}

/** Writes OPA's bundle format. */
export function packBundle(bundle: Bundle): Promise<Buffer> {
  // The manifest does not name the Wasm, or an OPA built without a Wasm engine would refuse the bundle.
  const manifest = { revision: revisionOf(bundle), roots: [''] };
  return packFiles(
    Object.entries({
      '.manifest': JSON.stringify(manifest),
      'data.json': JSON.stringify(bundle.data),
      'policy.wasm': bundle.wasm,
      ...bundle.sources,
    }),
  );
}

export async function packFiles(files: [name: string, content: string | Uint8Array][]): Promise<Buffer> {
  const entries = files.map(([name, content]) => {
    const body = Buffer.from(content);
    return { header: { name: `/${name}`, size: body.length, mtime: new Date(0) }, body };
  });
  return gzipSync(await packTar(entries), { level: 9 });
}

/** The files of a bundle, by relative path. */
export async function unpackFiles(archive: Uint8Array): Promise<Map<string, Buffer>> {
  const entries = await unpackTar(gunzipSync(archive, { maxOutputLength: MAX_UNPACKED_BYTES }), {
    strict: true,
  });
  return new Map(
    entries.flatMap(({ header, data }) =>
      data ? [[header.name.replace(/^\.?\//, ''), Buffer.from(data)]] : [],
    ),
  );
}

export async function unpackBundle(archive: Uint8Array): Promise<Bundle> {
  const files = await unpackFiles(archive);
  const wasm = files.get('policy.wasm');
  const data = JSON.parse(files.get('data.json')?.toString() ?? '{}') as Partial<Bundle['data']> | null;
  if (!wasm || !data?.hookgate?.settings || !data.hookgate.catalog)
    throw new Error('it was not made by `hookgate policy build`');
  // This gives settings that are newer than the bundle their defaults, and refuses those that we do not know.
  const settings = settingsSchema.safeParse(data.hookgate.settings);
  if (!settings.success) throw new Error(describeIssues(settings.error, ['settings']));
  if (!WebAssembly.validate(wasm)) throw new Error('policy.wasm is damaged');
  const sources = [...files]
    .filter(([name]) => name.endsWith('.rego'))
    .map(([name, text]) => [name, text.toString()] as const);
  return {
    wasm,
    sources: Object.fromEntries(sources),
    data: { ...data, hookgate: { ...data.hookgate, settings: settings.data } },
  };
}

export async function readBundle(file: string): Promise<Bundle> {
  try {
    return await unpackBundle(await readFile(file));
  } catch (cause) {
    throw new HookgateError(
      'invalid_config',
      `${file} cannot be read as a policy bundle: ${messageOf(cause)}`,
      { cause },
    );
  }
}
