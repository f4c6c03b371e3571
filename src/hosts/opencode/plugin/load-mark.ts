import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';

export const TRIAL_PREFIX = 'hookgate-load-trial-';
export const LOAD_MARK = 'loaded';

/** OpenCode says nothing when it skips a plugin, so `doctor` starts it in a trial directory and looks for this mark. */
export function markLoaded(directory: string): void {
  try {
    if (basename(directory).startsWith(TRIAL_PREFIX))
      writeFileSync(join(directory, LOAD_MARK), '', { flag: 'wx' });
  } catch {
    // A throw would unload the plugin.
  }
}
