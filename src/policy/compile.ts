import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { HookgateError } from '../errors.js';
import { unpackFiles, type Bundle, type RuleInfo } from './bundle.js';
import { inputJsonSchema } from './input.js';
import { findDeadRules, findUnknownFields, type ParsedModule, type Problem } from './lint.js';
import { withOpa, type OpaResult, type RunOpa } from './opa.js';
import { settingsSchema } from './settings.js';
import { isRego, isRegoTest, PACK_PREFIX, readSources } from './sources.js';
import { MAIN_FILE, unrolled } from './unroll.js';
import { ENTRY_POINT } from './wasm.js';

/** Not named `data.json`, so `opa` leaves it out of a bundle. */
const SCHEMA_FILE = 'input.schema.json';

interface Inspection {
  namespaces: Record<string, string[]>;
  annotations?: { path: { value: string }[]; annotations: RuleInfo & { scope: string; custom?: RuleInfo } }[];
}

interface OpaError {
  message: string;
  location?: { file: string; row: number };
}

function outputOf({ ok, stdout, stderr }: OpaResult): string {
  if (!ok) throw new HookgateError('invalid_config', `opa failed: ${(stderr + stdout).trim()}`);
  return stdout;
}

/** Syntax, types, and every field of `input` against its schema. */
async function check(opa: RunOpa): Promise<Problem[]> {
  const result = await opa(
    'check',
    '--format=json',
    `--schema=${SCHEMA_FILE}`,
    `--ignore=${SCHEMA_FILE}`,
    '.',
  );
  if (result.ok) return [];
  const report = result.stderr + result.stdout;
  const { errors } = JSON.parse(report.startsWith('{') ? report : outputOf(result)) as { errors: OpaError[] };
  return errors.map(({ message, location }) => ({
    file: location?.file ?? '',
    row: location?.row ?? 1,
    message,
  }));
}

async function lint(opa: RunOpa, files: string[], taken: string[]): Promise<Problem[]> {
  const modules: Record<string, ParsedModule> = {};
  for (const file of files)
    modules[file] = JSON.parse(
      outputOf(await opa('parse', '--format=json', '--json-include=locations,-comments', `./${file}`)),
    ) as ParsedModule;
  return [...findDeadRules(modules, taken), ...findUnknownFields(modules)];
}

/** What each rule says of itself, and its text. */
async function inspect(opa: RunOpa, sources: Record<string, string>) {
  const { namespaces, annotations = [] } = JSON.parse(
    outputOf(await opa('inspect', '--annotations', '--format=json', '.')),
  ) as Inspection;
  const catalog: Record<string, RuleInfo> = {};
  const texts = new Map<string, (string | undefined)[]>();
  for (const [namespace, files] of Object.entries(namespaces)) {
    const name = /^data\.hookgate\.rules\.(\w+)$/.exec(namespace)?.[1];
    if (!name) continue;
    const found = annotations.find(
      ({ path, annotations: { scope } }) =>
        scope === 'package' && path.map(({ value }) => value).join('.') === namespace,
    )?.annotations;
    const { advice, owasp, guard } = found?.custom ?? {};
    catalog[name] = { title: found?.title, description: found?.description, advice, owasp, guard };
    texts.set(
      name,
      files.map((file) => sources[file]),
    );
  }
  return { catalog, texts };
}

export interface CompileOptions {
  opa: string;
  /** Where the organisation's sources lie, for messages. */
  directory: string;
  /** The names of the default pack's rules. */
  taken: string[];
}

/** Compiles Rego with the default settings. Each mistake is reported with its file and line. */
export function compile(
  sources: Record<string, string>,
  { opa: program, directory, taken }: CompileOptions,
): Promise<Bundle> {
  const refuseAny = (problems: Problem[]) => {
    const lines = problems.map(
      ({ file, row, message }) => `${join(directory, file.replace(PACK_PREFIX, ''))}:${row}: ${message}`,
    );
    if (lines.length > 0) throw new HookgateError('invalid_config', lines.join('\n'));
  };

  return withOpa(
    program,
    { ...sources, [SCHEMA_FILE]: JSON.stringify(inputJsonSchema()) },
    async (opa, scratch) => {
      const own = Object.keys(sources).filter((file) => !file.startsWith(PACK_PREFIX));
      const mistakes = await check(opa);
      // A mistake in the organisation's file can surface in the pack's too, where it would only confuse.
      const ownMistakes = mistakes.filter(({ file }) => !file.startsWith(PACK_PREFIX));
      refuseAny(ownMistakes);
      refuseAny(await lint(opa, own, taken));
      refuseAny(mistakes);

      const { catalog, texts } = await inspect(opa, sources);
      await writeFile(join(scratch, MAIN_FILE), unrolled(sources[MAIN_FILE] as string, texts));
      outputOf(await opa('build', '--target=wasm', `--entrypoint=${ENTRY_POINT}`, '--bundle', '.'));
      const wasm = (await unpackFiles(await readFile(join(scratch, 'bundle.tar.gz')))).get(
        'policy.wasm',
      ) as Buffer;
      return { wasm, sources, data: { hookgate: { catalog, settings: settingsSchema.parse({}) } } };
    },
  );
}

/** Compiles the default pack from its sources. */
export function compilePack(directory: string, opa: string): Promise<Bundle> {
  const sources = readSources(directory, (name) => isRego(name) && !isRegoTest(name), PACK_PREFIX);
  return compile(sources, { opa, directory, taken: [] });
}
