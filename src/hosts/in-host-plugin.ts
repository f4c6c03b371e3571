import { existsSync, readFileSync } from 'node:fs';
import type { ClientSettings } from '../client/index.js';
import { HookgateError } from '../errors.js';
import { packageFile } from '../package.js';
import type { Connection } from './connection.js';
import type { FileEdit } from './file-edits.js';

const SETTINGS_LINE = /^const HOOKGATE_SETTINGS = (.*);$/m;

/**
 * The file that `connect` installs in a host: `src/hosts/<host>/plugin-entry.ts`, bundled with all that it imports,
 * under its settings. It holds the place of the token and not the token, so it may go wherever settings go.
 */
export function inHostPlugin({ url, state, user, home }: Connection, host: string): string {
  const startCommand = state.startCommand(home);
  return withSettings(host, { url, tokenFile: state.file('agent.token'), startCommand, host, user, home });
}

/** One file serves every account, so it names none: the token is looked for below the home of whoever runs it. */
export function managedPlugin({ url, state, home }: Connection, host: string): string {
  const tokenFile = `${state.portablePath(home)}/agent.token`;
  return withSettings(host, { url, tokenFile, startCommand: state.startCommand(home), host });
}

function withSettings(host: string, settings: ClientSettings): string {
  return [
    `// Written by "hookgate connect ${host}". To remove it: hookgate disconnect ${host}`,
    `const HOOKGATE_SETTINGS = ${JSON.stringify(settings)};`,
    readFileSync(packageFile('dist', 'in-host', `${host}.js`), 'utf8'),
  ].join('\n');
}

/** The settings in an installed plugin, or `undefined` for a file that is not ours. */
function settingsIn(source: string): ClientSettings | undefined {
  try {
    return JSON.parse(SETTINGS_LINE.exec(source)?.[1] ?? '') as ClientSettings;
  } catch {
    return undefined;
  }
}

/** The installed file, if it is there and ours. */
export function installedSource(path: string): string | undefined {
  const source = existsSync(path) ? readFileSync(path, 'utf8') : '';
  return settingsIn(source) ? source : undefined;
}

/** Installs the plugin at `path`, unless someone else's file is there. */
export function pluginEdit(connection: Connection, host: string, path: string): FileEdit {
  if (existsSync(path) && !installedSource(path))
    throw new HookgateError('conflict', `${path} was not written by Hookgate. Move it away and try again.`);
  return { path, content: inHostPlugin(connection, host) };
}

/** The default export of an installed plugin. Read as data, because Node takes a lone `.js` file for CommonJS. */
export async function importInstalled<Plugin>(path: string): Promise<Plugin> {
  const url = `data:text/javascript;base64,${readFileSync(path).toString('base64')}`;
  try {
    return ((await import(url)) as { default: Plugin }).default;
  } catch (cause) {
    throw new HookgateError('invalid_config', `${path} does not load (${(cause as Error).name}).`, { cause });
  }
}
