import { dirname, join } from 'node:path';
import * as z from 'zod';
import { readYamlFile } from '../config/yaml-file.js';
import { HookgateError } from '../errors.js';
import type { RuleInfo } from './bundle.js';
import { ALWAYS_ENFORCED, settingsSchema, type Settings } from './settings.js';
import { isRego, listFiles } from './sources.js';

const isSettingsFile = (name: string) => /^policy\.ya?ml$/i.test(name);
const isDataFile = (name: string) => /(^|\/)data\.(json|ya?ml)$/.test(name);
export const isCasesFile = (name: string) => /[._]test\.ya?ml$/i.test(name);

/** Whether a change to this file can change the policy. */
export const isPolicyFile = (name: string) => isRego(name) || isSettingsFile(name) || isDataFile(name);

function settingsFileOf(directory: string): string | undefined {
  const files = listFiles(directory);
  const found = files.filter(isSettingsFile);
  const refuse = (problem: string) => new HookgateError('invalid_config', `${directory} ${problem}`);
  if (found.length > 1) throw refuse(`has both ${found.join(' and ')}. Keep one.`);
  if (found[0]) return join(directory, found[0]);

  const misnamed = files.find((name) => /(^|\/)polic(y|ies)\.(ya?ml|json)/i.test(name));
  if (misnamed)
    throw refuse(`has ${misnamed}, which is not read. Settings go in ${join(directory, 'policy.yaml')}.`);
  if (!files.some(isRego))
    throw refuse('has no policy.yaml and no .rego file. To make a start: hookgate policy init DIR');
  return undefined;
}

/** A setting for a rule that does not exist would silently do nothing, so names are checked too. */
function checkRuleNames(
  settings: Settings,
  catalog: Record<string, RuleInfo>,
  context: z.RefinementCtx,
): void {
  const problem = (path: PropertyKey[], message: string) =>
    context.addIssue({ code: 'custom', path, message });
  const known = new Set(Object.keys(catalog));
  for (const [index, { name }] of settings.commands.entries()) {
    if (known.has(name)) problem(['commands', index, 'name'], `there is already a rule named ${name}`);
    known.add(name);
  }
  const unknownRule = (name: string) =>
    `there is no rule named ${name}. \`hookgate policy rules\` lists them`;
  for (const name of Object.keys(settings.rules))
    if (!known.has(name)) problem(['rules', name], unknownRule(name));
  if ((settings.rules[ALWAYS_ENFORCED]?.mode ?? 'enforce') !== 'enforce')
    problem(['rules', ALWAYS_ENFORCED], "Hookgate's own variables are always removed");
  for (const [index, name] of settings.fleet?.reservedApprovals.entries() ?? [])
    if (name !== '*' && !known.has(name)) problem(['fleet', 'reservedApprovals', index], unknownRule(name));
  for (const [index, { rule }] of settings.exceptions.entries()) {
    if (!known.has(rule)) problem(['exceptions', index, 'rule'], unknownRule(rule));
    if (catalog[rule]?.guard)
      problem(['exceptions', index, 'rule'], `${rule} protects the guard, and takes no exceptions`);
  }
}

export function readSettings(directory: string, catalog: Record<string, RuleInfo>): Settings {
  const file = settingsFileOf(directory);
  if (!file) return settingsSchema.parse({});
  return readYamlFile(
    file,
    settingsSchema.superRefine((settings, context) => checkRuleNames(settings, catalog, context)),
    { numbersAsWritten: true },
  );
}

/** As in an OPA bundle, `teams/data.yaml` is what rules read as `data.teams`. */
export function readData(directory: string): Record<string, unknown> {
  const data: Record<string, unknown> = {};
  for (const name of listFiles(directory).filter(isDataFile)) {
    const file = join(directory, name);
    const keys = name.includes('/') ? dirname(name).split('/') : [];
    const content = readYamlFile(file, keys.length > 0 ? z.unknown() : z.looseObject({}));
    mergeInto(data, keys.reduceRight((inner, key) => ({ [key]: inner }), content) as object, file);
    if ('hookgate' in data) throw new HookgateError('invalid_config', `${file}: data.hookgate is reserved`);
  }
  return data;
}

const isTable = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function mergeInto(target: Record<string, unknown>, source: object, file: string): void {
  for (const [key, value] of Object.entries(source)) {
    const present = target[key];
    if (!Object.hasOwn(target, key)) target[key] = value;
    else if (isTable(present) && isTable(value)) mergeInto(present, value, file);
    else throw new HookgateError('invalid_config', `${file}: ${key} is also set by another data file`);
  }
}
