import { readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path/posix';
import { repositoryAround } from './place.js';

const MAX_BYTES = 1 << 20;

/** An agent can put anything in `.git`, and reading a pipe would hang the gateway. */
function readSmallFile(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() && stats.size < MAX_BYTES ? readFileSync(path, 'utf8').trim() : '';
  } catch {
    return '';
  }
}

/** A git repository, read from its files without running git. */
export class Repository {
  readonly #own: string;
  readonly #common: string;

  static around(directory: string | undefined): Repository | undefined {
    const root = directory && repositoryAround(directory);
    return root ? new Repository(root) : undefined;
  }

  private constructor(readonly root: string) {
    const pointer = /^gitdir: (.+)/.exec(readSmallFile(join(root, '.git')))?.[1];
    this.#own = resolve(root, pointer ?? '.git');
    this.#common = resolve(this.#own, readSmallFile(join(this.#own, 'commondir')));
  }

  branch(): string | undefined {
    return /^ref: refs\/heads\/(.+)/.exec(readSmallFile(join(this.#own, 'HEAD')))?.[1];
  }

  /** The URL of each remote, by name. */
  remotes(): Map<string, string> {
    const sections = readSmallFile(join(this.#common, 'config')).matchAll(
      /^\[remote "(.+)"\][^[]*?\burl *= *(\S+)/gm,
    );
    return new Map(Array.from(sections, ([, name = '', url = '']) => [name, url]));
  }

  /** The linked worktrees. Each must point back here, so that one forged file cannot claim a directory. */
  worktrees(): string[] {
    const folder = join(this.#common, 'worktrees');
    try {
      return readdirSync(folder)
        .map((name) => resolve(folder, name, readSmallFile(join(folder, name, 'gitdir'))))
        .filter((pointer) => readSmallFile(pointer).startsWith('gitdir: '))
        .map((pointer) => dirname(pointer));
    } catch {
      return [];
    }
  }
}
