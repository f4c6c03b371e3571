import type { FileClass } from '../schema.js';
import { list } from '../text.js';
import { CATALOG, NOT_SECRET, PRIVATE_KEY_NAMES, SECRET_NAMES } from './catalog.js';
import { canName, isGlob, matchesGlob } from './glob.js';

/** One segment of the catalogue's entries. */
class Node {
  readonly children = new Map<string, Node>();
  readonly globs: [string, Node][] = [];
  readonly adds: FileClass[] = [];
  readonly removes: FileClass[] = [];
  readonly below = new Set<FileClass>();

  child(key: string): Node {
    const known = this.children.get(key);
    if (known) return known;
    const child = new Node();
    this.children.set(key, child);
    if (isGlob(key)) this.globs.push([key, child]);
    return child;
  }
}

const [ROOT, HOME, ANYWHERE] = [new Node(), new Node(), new Node()];
for (const [name, entries] of Object.entries(CATALOG) as [FileClass, string][])
  for (const entry of list(entries.toLowerCase())) {
    const path = entry.replace('!', '');
    let node = path[0] === '/' ? ROOT : path[0] === '~' ? HOME : ANYWHERE;
    for (const key of path.replace(/^~?\//, '').split('/')) {
      node.below.add(name);
      node = node.child(key);
    }
    (entry === path ? node.adds : node.removes).push(name);
  }

export interface Classes {
  /** The classes of the path itself. */
  own: Set<FileClass>;
  /** The classes of well-known places below it. */
  below: Set<FileClass>;
}

function walk(node: Node, segments: string[], at: number, inherited: FileClass[], found: Classes): void {
  const segment = segments[at];
  if (segment === '**') return walk(node, segments, at + 1, inherited, found);
  if (segment === undefined) for (const name of node.below) found.below.add(name);
  let kept = inherited;
  const matches: Node[] = [];
  if (segment !== undefined) {
    const exact = node.children.get(segment);
    if (exact && !isGlob(segment)) matches.push(exact);
    for (const [key, child] of isGlob(segment) ? node.children : node.globs) {
      // A glob that merely could name an exception still names the rest.
      if (child.removes.length > 0 ? matchesGlob(key, segment) : canName(segment, key)) matches.push(child);
    }
  }
  for (const { removes } of matches)
    if (removes.length > 0) kept = kept.filter((name) => !removes.includes(name));
  if (matches.length === 0) for (const name of kept) found.own.add(name);
  for (const child of matches) walk(child, segments, at + 1, [...kept, ...child.adds], found);
}

const PRIVATE_KEYS = list(PRIVATE_KEY_NAMES);
const SECRETS = list(SECRET_NAMES);
const SECRET_NAME = new RegExp(`^(${SECRETS.join('|').replaceAll('.', '\\.').replaceAll('*', '.*')})$`);

function classOfName(name: string): FileClass | undefined {
  if (name.length > 255) return undefined;
  // `*.json` could name `credentials.json`, but only a glob that spells the start of a name is taken to mean it.
  const means = (known: string) =>
    name.startsWith(known.slice(0, known[0] === '.' ? 1 : 3)) && canName(name, known);
  if (isGlob(name) ? PRIVATE_KEYS.some(means) : PRIVATE_KEYS.includes(name)) return 'private-key';
  const isSecret = isGlob(name)
    ? SECRET_NAME.test(name.replace(/\*$/, '')) || ['.env', 'credentials.json', 'secrets.yml'].some(means)
    : SECRET_NAME.test(name);
  return isSecret && !NOT_SECRET.test(name) ? 'secret' : undefined;
}

/** What the catalogue says of a path, given in lower-case segments. `homeDepth` of them make up a home directory. */
export function catalogClasses(segments: string[], homeDepth: number | undefined, isSample = false): Classes {
  const found: Classes = { own: new Set(), below: new Set() };
  walk(ROOT, segments, 0, [], found);
  if (homeDepth !== undefined) walk(HOME, segments, homeDepth, [], found);
  segments.forEach((segment, at) => {
    if (ANYWHERE.children.has(segment) || (segment[0] === '.' && isGlob(segment)))
      walk(ANYWHERE, segments, at, [], found);
  });
  const name = segments.at(-1) ?? '';
  const named = classOfName(name);
  if (named && !isSample) found.own.add(named);
  if (isSample) for (const classes of [found.own, found.below]) classes.delete('host-settings');
  if (found.own.has('private-key')) found.own.add('secret');
  if (name.endsWith('.lock')) found.own.delete('git-data');
  return found;
}
