import { readFileSync } from 'node:fs';
import type { ClientSettings } from '../client/index.js';
import { packageFile } from '../package.js';
import type { Connection } from './connection.js';

const SETTINGS_LINE = /^const HOOKGATE_SETTINGS = (.*);$/m;

/**
 * The file that `connect` installs in a host: `src/hosts/<host>/plugin-entry.ts`, bundled with all that it imports,
 * under its settings. It holds the place of the token and not the token, so it may go wherever settings go.
 */
export function inHostPlugin({ url, state, user, home }: Connection, host: string): string {
  const settings: ClientSettings = { url, tokenFile: state.file('agent.token'), host, user, home };
  return withSettings(host, settings);
}

export function withSettings(host: string, settings: ClientSettings): string {
  return [
    `// Written by "hookgate connect ${host}". To remove it: hookgate disconnect ${host}`,
    `const HOOKGATE_SETTINGS = ${JSON.stringify(settings)};`,
    readFileSync(packageFile('dist', 'in-host', `${host}.js`), 'utf8'),
  ].join('\n');
}

/** The settings in an installed plugin, or `undefined` for a file that is not ours. */
export function settingsIn(source: string): ClientSettings | undefined {
  try {
    return JSON.parse(SETTINGS_LINE.exec(source)?.[1] ?? '') as ClientSettings;
  } catch {
    return undefined;
  }
}
