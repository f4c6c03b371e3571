import { join, resolve } from 'node:path';
import type { Machine } from '../connection.js';
import { withHome } from '../../support/home.js';

export const defaultDshHome = (home: string) => join(home, '.dsh');

export function dshHome({ env, home }: Machine): string {
  const chosen = env.DSH_HOME?.trim() ? env.DSH_HOME : defaultDshHome(home);
  return resolve(withHome(chosen, home));
}

/** dsh applies it to every profile, after the profile's own patches. */
export const patchPath = (machine: Machine) => join(dshHome(machine), 'cordis.patch.yml');

export const profilesPath = (machine: Machine) => join(dshHome(machine), 'profiles');

/** dsh links its own packages into `profiles/node_modules`, so a plugin in `profiles` imports the host's copies. */
export const pluginPath = (machine: Machine) => join(profilesPath(machine), 'hookgate.mjs');
