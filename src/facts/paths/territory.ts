import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { resolve } from 'node:path/posix';
import { LRUCache } from 'lru-cache';
import { isWithin, type Place } from '../place.js';
import { Repository } from '../repository.js';
import type { FileClass, FileFact } from '../schema.js';
import { list, setOf } from '../text.js';
import { withHome } from '../../support/home.js';
import { BUILD_OUTPUT, GENERATED, SAMPLE_FOLDERS } from './catalog.js';
import { catalogClasses } from './classes.js';
import { relate, withoutTrailingStars } from './glob.js';
import { Links } from './links.js';

const IGNORES_CASE = process.platform === 'darwin' || process.platform === 'win32';
const TEMPORARY = [...list('/tmp /var/tmp /var/folders /dev/shm'), tmpdir()].map(comparable);
const GENERATED_NAMES = setOf(GENERATED);
const BUILD_NAMES = setOf(BUILD_OUTPUT);
const SAMPLE_NAMES = setOf(SAMPLE_FOLDERS);
/** What is lost or replaced along with the directory that holds it. */
const HELD: FileClass[] = ['guard', 'host-settings', 'git-data', 'git-hook', 'startup', 'skill'];

/** macOS keeps `/tmp`, `/var` and `/etc` under `/private`. */
function comparable(path: string): string {
  const plain = path.startsWith('/private/') ? path.slice('/private'.length) : path;
  return IGNORES_CASE ? plain.toLowerCase() : plain;
}

function segmentsOf(path: string): string[] {
  return path === '/' ? [] : comparable(path).toLowerCase().slice(1).split('/');
}

function depthOf(directory: string): number {
  let depth = 0;
  for (let at = 0; at >= 0; at = directory.indexOf('/', at + 1)) depth++;
  return depth;
}

/** The first segment of a path whose directory could not be worked out. It may be a home or a project. */
export const UNKNOWN_DIRECTORY = '<unknown>';

export type Access = Pick<FileFact, 'op' | 'recursive' | 'permissions'>;

const territories = new LRUCache<string, Territory>({ max: 256, ttl: 2000 });

/** Says where a path lies and what it is, for one place. */
export class Territory {
  readonly repository: Repository | undefined;
  readonly #homes: string[];
  readonly #workspaces: string[];
  readonly #guard: string[][];
  readonly #state: string[][];
  readonly #scratch: string[][];
  readonly #protected: string[][];

  static of(place: Place): Territory {
    // The settings are in the key, because a sidecar asks for its own policy's and its fleet's by turns.
    const { home, workspace, guardPaths, scratchPaths, protectedPaths } = place;
    const key = JSON.stringify([home, workspace, guardPaths, scratchPaths, protectedPaths]);
    let territory = territories.get(key);
    if (!territory) territories.set(key, (territory = new Territory(place)));
    return territory;
  }

  private constructor({ home, workspace, guardPaths = [], scratchPaths = [], protectedPaths = [] }: Place) {
    const links = new Links();
    const spellings = (path: string) => [
      ...new Set([resolve('/', path), links.follow(path)].map(comparable)),
    ];
    const patterns = (paths: string[]) =>
      paths
        .map((path) => (path.startsWith('**') ? `/${path}` : withHome(path, home)))
        .flatMap((path) => spellings(resolve(workspace ?? home, path)))
        .map(segmentsOf);
    this.repository = Repository.around(workspace);
    this.#homes = spellings(home).filter((path) => path !== '/');
    // A host may name one package of a monorepo as its root. The other packages are the same project.
    this.#workspaces = [workspace, this.repository?.root, ...(this.repository?.worktrees() ?? [])]
      .flatMap((path) => (path ? spellings(path) : []))
      .filter((path) => path !== '/' && !this.#homes.some((each) => isWithin(each, path)));
    this.#guard = patterns(guardPaths);
    this.#state = patterns(guardPaths.filter((path) => existsSync(`${path}/admin.token`)));
    this.#scratch = patterns(scratchPaths);
    this.#protected = patterns(protectedPaths);
  }

  locate(path: string): FileFact['location'] {
    const plain = comparable(path);
    const within = (directory: string) => isWithin(plain, directory);
    if (this.#workspaces.some(within)) return 'workspace';
    const isScratch = (pattern: string[]) =>
      // A glob in the agent's path could also name the scratch folder's neighbours.
      relate(segmentsOf(path.replace(/[*?[]/g, '_')), pattern) === 'within';
    if (this.#scratch.some(isScratch)) return 'temporary';
    if (this.#homes.some(within)) return 'home';
    return TEMPORARY.some(within) ? 'temporary' : 'system';
  }

  classify(path: string, { op, recursive, permissions }: Access): FileClass[] {
    const segments = segmentsOf(path);
    const homeDepth = this.#homeDepth(comparable(path), segments);
    const workspaceDepth = this.#workspaceDepth(path);
    const isSample = segments.some((name, at) =>
      workspaceDepth === undefined
        ? name === 'site-packages'
        : at >= workspaceDepth && SAMPLE_NAMES.has(name),
    );
    const mayBeHome = segments[0] !== UNKNOWN_DIRECTORY || segments[1]?.startsWith('.');
    const { own, below } = catalogClasses(segments, mayBeHome ? homeDepth : undefined, isSample);
    const replacesTree = op === 'delete' || (op === 'write' && recursive);
    const isRoot = this.#isRoot(comparable(withoutTrailingStars(path)));
    if (isRoot) own.add('root');
    else if (replacesTree && !permissions) for (const name of HELD) if (below.has(name)) own.add(name);
    if (op === 'read' && recursive && below.has('secret')) own.add('holds-secrets');

    const reaches = (patterns: string[][], fromAbove: boolean) =>
      patterns.some((pattern) => {
        const relation = relate(segments, pattern);
        return relation === 'within' || (relation === 'above' && fromAbove);
      });
    if (reaches(this.#guard, op === 'delete')) own.add('guard');
    if (reaches(this.#state, false)) own.add('secret');
    else if (op === 'read' && recursive && reaches(this.#state, true)) own.add('guard').add('holds-secrets');
    if (reaches(this.#protected, op === 'delete' || (replacesTree && !isRoot))) own.add('protected');
    if (isGenerated(segments, workspaceDepth, homeDepth)) own.add('cache');
    return [...own];
  }

  /** Whether the catalogue knows this path as a directory. */
  isKnownDirectory(path: string): boolean {
    const segments = segmentsOf(path);
    const { below, own } = catalogClasses(segments, this.#homeDepth(comparable(path), segments));
    return (
      below.size > 0 || this.#isRoot(comparable(path)) || (own.has('git-hook') && path.endsWith('hooks'))
    );
  }

  #isRoot(path: string): boolean {
    const holds = (directory: string) => isWithin(directory, path);
    return (
      path === '/' || TEMPORARY.includes(path) || this.#workspaces.some(holds) || this.#homes.some(holds)
    );
  }

  #homeDepth(path: string, [first, second]: string[]): number | undefined {
    const home = this.#homes.find((each) => isWithin(path, each));
    if (home) return depthOf(home);
    if (first === 'root' || first === UNKNOWN_DIRECTORY) return 1;
    return (first === 'home' || first === 'users') && second ? 2 : undefined;
  }

  #workspaceDepth(path: string): number | undefined {
    const workspace = this.#workspaces.find((each) => isWithin(comparable(path), each));
    return workspace === undefined ? undefined : depthOf(workspace);
  }
}

function isGenerated(segments: string[], workspaceDepth?: number, homeDepth?: number): boolean {
  const start = workspaceDepth ?? homeDepth;
  // A search through other projects is not a clean-up of this one.
  if (start === undefined || (!workspaceDepth && segments.includes('**'))) return false;
  const firstBuild = workspaceDepth || segments[0] === UNKNOWN_DIRECTORY ? start : start + 1;
  return segments.some(
    (name, at) => (at >= start && GENERATED_NAMES.has(name)) || (at >= firstBuild && BUILD_NAMES.has(name)),
  );
}
