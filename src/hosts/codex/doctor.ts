import type { Connection } from '../connection.js';
import { hostPath } from '../curl-hook.js';
import type { Problem } from '../host.js';
import { coverageProblems, readable, unmanagedWarning } from '../installed-hook.js';
import { error, reconnect, warning } from '../problem.js';
import { findProgram } from '../programs.js';
import { foldersAbove } from '../skill-frontmatter.js';
import { listHooks } from './app-server.js';
import { EVENTS, HOST, managedHandler, managedPath, readConfig, userConfig, userHooks } from './connect.js';
import { trustRecords } from './trust.js';

export async function problems(connection: Connection): Promise<Problem[]> {
  const isManaged = managedHandler(connection) !== undefined;
  const found = isManaged ? [] : userLevelProblems(connection);
  // Codex's own account also finds the causes that we do not know.
  if (found.length === 0) found.push(...(await accordingToCodex(connection)));
  return isManaged
    ? found
    : [
        ...found,
        unmanagedWarning(HOST, "a trusted repository's [features] hooks = false, or --disable hooks,"),
      ];
}

function userLevelProblems(connection: Connection): Problem[] {
  const [hooks, config] = [userHooks(connection), userConfig(connection)];
  const found = coverageProblems(hooks, EVENTS, HOST);

  const skipped = EVENTS.filter((event) =>
    trustRecords(hooks, event).some(
      ({ ours, hash, path }) =>
        ours &&
        (config.get([...path, 'trusted_hash']) !== hash || config.get([...path, 'enabled']) === false),
    ),
  );
  if (skipped.length > 0)
    found.push(
      error(
        `Codex skips our ${skipped.join(', ')} hook: it is untrusted, edited or disabled.`,
        reconnect(HOST),
      ),
    );

  const paths = [managedPath(connection), config.path, ...foldersAbove(connection.cwd, '.codex/config.toml')];
  for (const layer of readable(paths, readConfig)) {
    if (layer.get(['features', 'hooks']) === false)
      found.push(error(`[features] hooks = false in ${layer.path} switches all hooks off.`, 'Remove it.'));
    if (layer.path === paths[0] && layer.get(['allow_managed_hooks_only']) === true)
      found.push(
        error(
          `allow_managed_hooks_only in ${layer.path} drops user-level hooks.`,
          `Have an administrator deploy: hookgate connect ${HOST} --managed`,
        ),
      );
  }
  return found;
}

async function accordingToCodex(connection: Connection): Promise<Problem[]> {
  const program = findProgram(connection, 'codex');
  const listing = program && (await listHooks(program, connection));
  if (!listing) {
    const cause = program ? '`codex app-server` did not list its hooks' : '`codex` is not on PATH';
    return [
      warning(`Codex has not confirmed that it trusts the hooks: ${cause}.`, 'Look at /hooks in Codex.'),
    ];
  }
  const ours = listing.hooks.filter(({ command }) => command?.includes(hostPath(HOST)));
  if (!ours.some(({ eventName }) => eventName === 'preToolUse')) {
    const causes = [...listing.warnings, ...listing.errors.map(({ message }) => message)];
    return [
      error(
        `Codex does not load our hooks. ${causes.join(' ')}`.trim(),
        'Mend what it names. One handler of type "http", or a comment, makes it drop all of hooks.json.',
      ),
    ];
  }
  return ours.every(({ enabled, trustStatus }) => enabled && ['trusted', 'managed'].includes(trustStatus))
    ? []
    : [
        error(
          'This version of Codex does not trust our hooks, and skips them.',
          'Open /hooks in Codex and trust them.',
        ),
      ];
}
