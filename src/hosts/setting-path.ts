import { HookgateError } from '../errors.js';

export function valueAt(root: unknown, path: string[]): unknown {
  return path.reduce((value, key) => (value as Record<string, unknown> | null | undefined)?.[key], root);
}

/** The shortest start of `path` that leads to nothing but `path`. Removing that leaves no empty object behind. */
export function outermostSole(root: unknown, path: string[]): string[] {
  const parent = path.slice(0, -1);
  const isSole = parent.length > 0 && Object.keys(valueAt(root, parent) ?? {}).length === 1;
  return isSole ? outermostSole(root, parent) : path;
}

export function unusableSettings(path: string, problem: string): HookgateError {
  return new HookgateError(
    'invalid_config',
    `${path}${problem}. Nothing was changed. Mend the file and try again.`,
  );
}
