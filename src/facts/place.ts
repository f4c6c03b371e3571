import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path/posix';

/** Where a call is made. Every path is absolute, except that the organisation's may start with `~` or be globs. */
export interface Place {
  cwd: string;
  home: string;
  workspace?: string;
  /** The agent has an account of its own, so it may also have a file system of its own. */
  mayBeApart?: boolean;
  /** Hookgate's state directory, configuration, policy directory and package. */
  guardPaths?: string[];
  /** Where the gateway runs, if it does. Asked only for a call that could reach it. */
  guardAddress?: () => { url: string; pid: number } | undefined;
  /** The organisation's paths and globs that count as temporary. */
  scratchPaths?: string[];
  /** The organisation's paths and globs that get the class `protected`. */
  protectedPaths?: string[];
}

/** Whether `path` is `directory` or lies below it. Both are normalised. */
export function isWithin(path: string, directory: string): boolean {
  return (
    path.startsWith(directory) &&
    (path.length === directory.length || path[directory.length] === '/' || directory === '/')
  );
}

/** The nearest directory at or above `start` that holds `.git`. */
export function repositoryAround(start: string): string | undefined {
  for (let directory = start; directory !== '/'; directory = dirname(directory))
    if (existsSync(join(directory, '.git'))) return directory;
  return undefined;
}

/** The host's project root, else the repository around `cwd`, else `cwd`. Never home or anything above it. */
export function findWorkspace(place: { root?: string; cwd: string; home: string }): string | undefined {
  const home = resolve('/', place.home);
  const cwd = resolve('/', place.cwd);
  const candidates = place.root ? [resolve(cwd, place.root)] : [repositoryAround(cwd), cwd];
  return candidates.find((candidate) => candidate !== undefined && !isWithin(home, candidate));
}
