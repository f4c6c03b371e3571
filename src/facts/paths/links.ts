import { lstatSync, readlinkSync } from 'node:fs';
import { systemCodeOf } from '../../errors.js';
import { isWithin, type Place } from '../place.js';

const MAX_HOPS = 40;

type Entry = 'missing' | 'unseen' | 'directory' | 'file' | { target: string };

/** The file system as one call would find it: what is on disk, and the links that the call itself makes. */
export class Links {
  readonly #entries = new Map<string, Entry>();
  #added = false;
  /** The first path that could not be looked at. It may be a link, or hold a repository. */
  unseen: string | undefined;

  constructor(private readonly place?: Place) {}

  add(path: string, target: string): void {
    this.#entries.set(path, { target });
    this.#added = true;
  }

  kindOf(path: string): Entry {
    const entry = this.#isShared(path) ? this.#entry(path) : 'unseen';
    if (entry === 'unseen') this.unseen ??= path;
    return entry;
  }

  #entry(path: string): Entry {
    let entry = this.#entries.get(path);
    if (!entry) this.#entries.set(path, (entry = lookUp(path)));
    return entry;
  }

  /** An agent whose home or workspace is not here is in another container, which shares its workspace at most. */
  #isShared(path: string): boolean {
    if (!this.place?.mayBeApart || (this.#added && this.#entries.has(path))) return true;
    const { home, workspace } = this.place;
    if (workspace !== undefined && this.#entry(workspace) === 'missing') return false;
    if (this.#entry(home) !== 'missing') return true;
    return workspace !== undefined && (isWithin(path, workspace) || isWithin(workspace, path));
  }

  /** Normalises an absolute path as the kernel would. A link in last place is followed only if `followLast`. */
  follow(path: string, followLast = true): string {
    const pending = path.split('/').reverse();
    const resolved: string[] = [];
    let missingAt = Infinity;
    for (let hops = 0, segment; (segment = pending.pop()) !== undefined;) {
      if (segment === '' || segment === '.') continue;
      if (segment === '..') {
        resolved.pop();
        if (resolved.length <= missingAt) missingAt = Infinity;
        continue;
      }
      const current = `${resolved.at(-1) ?? ''}/${segment}`;
      const skip = (missingAt < resolved.length && !this.#added) || (pending.length === 0 && !followLast);
      const entry = skip ? 'missing' : this.kindOf(current);
      if (typeof entry === 'object' && hops++ < MAX_HOPS) {
        if (entry.target.startsWith('/')) resolved.length = 0;
        pending.push(...entry.target.split('/').reverse());
        missingAt = Infinity;
        continue;
      }
      if (entry === 'missing' || entry === 'unseen') missingAt = Math.min(missingAt, resolved.length);
      resolved.push(current);
    }
    return resolved.at(-1) ?? '/';
  }
}

function lookUp(path: string): Entry {
  // Links in these would be resolved for our process, not for the agent's.
  if (path.startsWith('/proc/') || path.startsWith('/dev/')) return 'missing';
  try {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (stats?.isSymbolicLink()) return { target: readlinkSync(path) };
    return stats ? (stats.isDirectory() ? 'directory' : 'file') : 'missing';
  } catch (error) {
    return /^(EACCES|EPERM)$/.test(systemCodeOf(error) ?? '') ? 'unseen' : 'missing';
  }
}
