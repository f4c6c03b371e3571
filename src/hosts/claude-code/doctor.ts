import { join } from 'node:path';
import * as z from 'zod';
import { readTextFile } from '../../config/text-file.js';
import { describeIssues } from '../../support/validate.js';
import type { Connection } from '../connection.js';
import type { HookSettings } from '../hook-settings.js';
import type { Problem } from '../host.js';
import { coverageProblems, readable, unmanagedWarning } from '../installed-hook.js';
import { error, reconnect } from '../problem.js';
import { isOlder, programVersion } from '../programs.js';
import { foldersAbove } from '../skill-frontmatter.js';
import {
  FIRST_VERSION_WITH_ON_FAILURE,
  HOST,
  managedDirectory,
  managedSettings,
  readSettings,
  TOOL_EVENTS,
  userSettings,
} from './connect.js';

const rules = z.array(z.string()).optional();

/** The mistakes for which Claude Code is known to drop a settings file, hooks and all, without a word. */
const loadable = z.object({
  permissions: z
    .object({
      allow: rules,
      ask: rules,
      deny: rules,
      additionalDirectories: rules,
      defaultMode: z.string().optional(),
    })
    .optional(),
  hooks: z
    .record(
      z.string(),
      z.array(
        z.object({ hooks: z.array(z.object({ onFailure: z.enum(['block', 'continue']).optional() })) }),
      ),
    )
    .optional(),
});

/** The variables that stand for `--bare` and `--safe-mode`. */
const HOOKLESS_MODES = ['CLAUDE_CODE_SIMPLE', 'CLAUDE_CODE_SAFE_MODE'];

export function problems(connection: Connection): Problem[] {
  const deployed = managedSettings(connection);
  const own = deployed ?? userSettings(connection);
  const administrators = readable(
    [join(managedDirectory(connection), 'managed-settings.json')],
    readSettings,
  );
  const projects = foldersAbove(connection.cwd, '.claude/settings.json', '.claude/settings.local.json');
  const layers = [...administrators, ...readable([own.path, ...(deployed ? [] : projects)], readSettings)];

  const found = [
    ...coverageProblems(own, TOOL_EVENTS, HOST),
    ...invalidSettings(own),
    ...httpProblems(connection, own, layers),
  ];
  for (const { path, values } of layers)
    if (values.disableAllHooks === true)
      found.push(error(`"disableAllHooks" in ${path} switches the hooks off.`, 'Remove it.'));
  if (deployed) return found;

  for (const { path, values } of administrators)
    if (values.allowManagedHooksOnly === true)
      found.push(
        error(
          `"allowManagedHooksOnly" in ${path} drops user-level hooks.`,
          `Have an administrator deploy: hookgate connect ${HOST} --managed`,
        ),
      );
  for (const name of HOOKLESS_MODES)
    if (/^(1|true|yes|on)$/i.test(connection.env[name] ?? ''))
      found.push(error(`${name} is set, so no user-level hook runs.`, 'Unset it.'));
  const ways =
    'a repository\'s "disableAllHooks", an untrusted folder, --bare, --safe-mode, --restricted or --setting-sources';
  return [...found, unmanagedWarning(HOST, ways)];
}

function invalidSettings({ path, values }: HookSettings): Problem[] {
  const ignored = (cause: string) => [
    error(`Claude Code ignores ${path}, and the hooks in it: ${cause}`, 'Mend the file.'),
  ];
  try {
    JSON.parse(readTextFile(path));
  } catch {
    return ignored('it has a comment or a trailing comma.');
  }
  const { error: issues } = loadable.safeParse(values);
  return issues ? ignored(describeIssues(issues)) : [];
}

function httpProblems(connection: Connection, own: HookSettings, layers: HookSettings[]): Problem[] {
  const handler = own.handlers('PreToolUse').find(({ type }) => type === 'http');
  if (!handler) return [];
  const version = programVersion(connection, 'claude');
  if (handler.onFailure !== 'block' || (version && isOlder(version, FIRST_VERSION_WITH_ON_FAILURE)))
    return [error('This Claude Code would run the tool when the HTTP hook fails.', reconnect(HOST))];

  const limiting = layers.filter(({ values }) => Array.isArray(values.allowedHttpHookUrls));
  const allowed = limiting.flatMap(({ values }) => values.allowedHttpHookUrls as unknown[]);
  const matches = (pattern: unknown) =>
    new RegExp(
      `^${String(pattern)
        .replaceAll(/[^\w*]/g, '\\$&')
        .replaceAll('*', '.*')}$`,
    ).test(String(handler.url));
  if (limiting.length === 0 || allowed.some(matches)) return [];
  return [
    error(
      `"allowedHttpHookUrls" in ${limiting.map(({ path }) => path).join(' and ')} leaves out the gateway, so every call is refused.`,
      `Add "${connection.url}/*" to it.`,
    ),
  ];
}
