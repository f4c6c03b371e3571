import { basename, dirname, resolve } from 'node:path/posix';
import { isGuardRoute, isLoopback, isSameRepository, parseAddress } from './address.js';
import { addTrait, deliver, flowOf, Mark, NOTHING, type Flow } from './flow.js';
import { fillHoles, hasHole, Holes, startsWithHole } from './holes.js';
import { patchedFiles } from './patch.js';
import { SOME_NAME } from './paths/glob.js';
import { Links } from './paths/links.js';
import { Territory, UNKNOWN_DIRECTORY, type Access } from './paths/territory.js';
import { isWithin, type Place } from './place.js';
import type { ActionFacts, FileFact, NetworkFact, UnknownFact } from './schema.js';
import { Scope, USUAL_IFS } from './scope.js';
import { lastSegment, splitOnce } from './text.js';

const SOMEWHERE = `/${UNKNOWN_DIRECTORY}`;
const STREAMS = /^\/dev\/(null|zero|u?random|tty|std(in|out|err)|fd\/\d+)$/;
/** What a volume can lose without harm. */
const DISPOSABLE = /\/(node_modules|\.?cache|te?mp|dist|build|target|logs?)(\/|$)|\.(pid|lock|sock|log|tmp)$/;
const DEFAULT_GUARD_PORT = 7717;
const MAX_PATH = 4096;
const MAX_DETAIL = 200;
/** In characters handled. A command, a file or a request costs `COMMAND_COST` more. */
const BUDGET = 16_000_000;
export const COMMAND_COST = 300;

/** Ends the analysis of a call that is too large or too deeply nested. */
export class LimitReached extends Error {}

type Details = Partial<Pick<FileFact, 'recursive' | 'permissions' | 'moved'>>;

/** The facts of one call, as they are gathered. */
export class Analysis {
  readonly facts: ActionFacts = { commands: [], files: [], network: [], unknown: [] };
  readonly assigned = new Set<string>();
  readonly holes = new Holes();
  readonly links: Links;
  /** Whether a secret file has been loaded into the environment. */
  loadedSecrets = false;
  #territory: Territory | undefined;
  #guard: { port: number; pid: number } | undefined;
  #budget = BUDGET;
  readonly #files = new Map<string, FileFact>();
  readonly #noted = new Set<string>();
  /** What the call itself has put into files, so that a download is still one when it is run from disk. */
  readonly #contents = new Map<string, Flow>();

  /** The `.git` folders that the call makes by cloning. They hold nothing that exists only there. */
  readonly #clones = new Set<string>();

  constructor(readonly place: Place) {
    this.links = new Links(place);
  }

  get territory(): Territory {
    return (this.#territory ??= Territory.of(this.place));
  }

  /** Hookgate's own port and process. With no gateway running, it is embedded in this process. */
  get guard(): { port: number; pid: number } {
    if (this.#guard) return this.#guard;
    const { url = '', pid = process.pid } = this.place.guardAddress?.() ?? {};
    return (this.#guard = { port: parseAddress(url, 'http').port ?? DEFAULT_GUARD_PORT, pid });
  }

  spend(cost: number): void {
    if ((this.#budget -= cost) < 0) throw new LimitReached('The call is too large to analyse.');
  }

  topScope(): Scope {
    const scope = new Scope(resolve('/', this.place.cwd), this.assigned);
    scope.own.set('HOME', [this.place.home]).set('IFS', [USUAL_IFS]);
    return scope;
  }

  unknown(kind: UnknownFact['kind'], about: string): void {
    const shown = this.holes.show(about);
    // The cut falls between words, since the start of a secret would not be recognised and redacted.
    const cut = shown.length > MAX_DETAIL ? shown.slice(0, MAX_DETAIL).replace(/[\w+=.%-]+$/, '') : shown;
    const detail = cut.toWellFormed();
    if (this.#noted.has(kind + detail)) return;
    this.#noted.add(kind + detail);
    this.facts.unknown.push({ kind, detail });
  }

  /** The absolute but not yet normalised form of a path, in which a hole is a glob. Absent if it is not local. */
  #absolute(name: string, scope: Scope): string | undefined {
    let path = name;
    if (path[0] === '~') {
      const [user, rest] = splitOnce(path.slice(1), '/');
      const { home } = this.place;
      const named = user === basename(home) ? home : user === 'root' ? '/root' : `${dirname(home)}/${user}`;
      const start = user === '' ? (scope.get('HOME') ?? home) : user === '+' ? '.' : named;
      path = rest === undefined ? start : `${start}/${rest}`;
    }
    if (startsWithHole(path)) path = `${SOMEWHERE}/${splitOnce(path, '/')[1] ?? fillHoles(path, SOME_NAME)}`;
    else if (path[0] !== '/') path = `${scope.cwd ?? SOMEWHERE}/${path}`;
    path = fillHoles(path, SOME_NAME);
    if (!scope.remote) return path;
    const inside = resolve(path);
    const mount = scope.mounts.find(([directory]) => isWithin(inside, directory));
    return mount && mount[1] + inside.slice(mount[0].length);
  }

  /** The normalised local path, with links as they are. Absent if its directory is unknown or not local. */
  pathOf(name: string, scope: Scope): string | undefined {
    const path = this.#absolute(name, scope);
    return path === undefined || path.startsWith(SOMEWHERE) ? undefined : resolve(path);
  }

  /** Each name and directory that a branch may have left. Absent when there is just one. */
  possibilities(name: string, scope: Scope): [string, Scope][] | undefined {
    if (scope.directories.length === 1 && !hasHole(name)) return undefined;
    const spellings = this.holes.spellings(name);
    if (scope.directories.length === 1 && spellings.length === 1) return undefined;
    return scope.directories.flatMap((directory) => {
      const there = scope.child();
      there.cwd = directory;
      return spellings.map((spelling): [string, Scope] => [spelling, there]);
    });
  }

  #touch(name: string, scope: Scope, op: FileFact['op'], details: Details): FileFact | undefined {
    const spelled = name === '' ? undefined : this.#absolute(name, scope);
    if (spelled === undefined || STREAMS.test(spelled)) return undefined;
    if (spelled.length > MAX_PATH && resolve(spelled).length > MAX_PATH) return undefined;
    this.spend(COMMAND_COST + spelled.length);
    const access: Access = { op, recursive: details.recursive ?? false, permissions: details.permissions };
    const path = this.links.follow(spelled, op !== 'delete');
    const key = `${op} ${access.recursive} ${details.permissions} ${details.moved} ${spelled}`;
    const known = this.#files.get(key);
    if (known?.path === path) return known;

    // `rm ./$name` is one file, whichever it is.
    const isOneFile = !access.recursive && hasHole(name);
    const classes: FileFact['classes'] = this.#clones.has(path)
      ? ['cache']
      : this.territory.classify(path, access).filter((each) => each !== 'root' || !isOneFile);
    // `~/.bashrc` is a start-up file even when it is a link into a folder of dotfiles.
    const named = path === spelled ? path : resolve(spelled);
    if (named !== path)
      for (const each of this.territory.classify(named, access))
        if (each !== 'cache' && each !== 'root' && !classes.includes(each)) classes.push(each);
    if (spelled.startsWith(SOMEWHERE)) {
      const isBlind = op === 'delete' && access.recursive && !details.moved && !classes.includes('cache');
      this.unknown(isBlind ? 'delete-target' : 'path', name);
      if (classes.every((each) => each === 'root' || each === 'cache' || each === 'holds-secrets'))
        return undefined;
    }
    const location = this.territory.locate(path);
    const file: FileFact = { path, op, recursive: access.recursive, location, classes };
    if (details.permissions) file.permissions = details.permissions;
    if (details.moved) file.moved = details.moved;
    if (op === 'read') file.to = 'process';
    this.#files.set(key, file);
    this.facts.files.push(file);
    return file;
  }

  /** The contents of a file. They count as read by a process until they are delivered somewhere else. */
  read(name: string, scope: Scope, recursive = false): Flow {
    const several = this.possibilities(name, scope);
    if (several) return flowOf(several.map(([path, there]) => this.read(path, there, recursive)));
    // `<(command)` is a hole that stands for a file.
    const [substituted] = startsWithHole(name) ? this.holes.flowsIn([name]) : [];
    if (substituted && this.holes.show(name).startsWith('<(')) return substituted;
    const file = this.#touch(name, scope, 'read', { recursive });
    const written = file && this.#contents.get(file.path);
    // A scratch file that the call filled itself holds nothing that the agent does not know.
    if (written?.text !== undefined && file?.location === 'temporary') return written;
    const contents = flowOf(written ? [written] : [], written?.text, Mark.local);
    contents.file = file;
    return contents;
  }

  /** What this call has put into a file, if anything. */
  contentsOf(name: string, scope: Scope): Flow | undefined {
    const path = this.#contents.size > 0 ? this.pathOf(name, scope) : undefined;
    return path === undefined ? undefined : this.#contents.get(this.links.follow(path));
  }

  write(name: string, scope: Scope, data: Flow = NOTHING, details: Details = {}): void {
    const several = this.possibilities(name, scope);
    if (several) return several.forEach(([path, there]) => this.write(path, there, data, details));
    const socket = /^\/dev\/(tcp|udp)\/([^/]+)\/(.+)/.exec(name);
    if (socket) return void this.connect(`${socket[1]}://${socket[2]}:${socket[3]}`, 'tcp', data);
    if (/^\/dev\/(stdout|stderr|tty|fd\/[12])$/.test(name)) return deliver(data, 'output');
    const file = this.#touch(name, scope, 'write', details);
    if (!file && (scope.remote || STREAMS.test(name))) return;
    if (file && data !== NOTHING) this.#contents.set(file.path, data);
    // A secret that is copied into another secret file of the project, or beside itself, is as safe as before.
    const staysSecret =
      file?.classes.includes('secret') &&
      (file.location === 'home' ||
        (file.location === 'workspace' && lastSegment(file.path).includes('.env')));
    if (!staysSecret) deliver(data, 'file');
  }

  remove(name: string, scope: Scope, details: Details = {}): void {
    for (const [path, there] of this.possibilities(name, scope) ?? [[name, scope]]) {
      this.#touch(path, there, 'delete', details);
      if (!there.volumes || details.moved) continue;
      const inside = resolve('/', there.cwd ?? '', path);
      const isLost = (volume: string) =>
        isWithin(inside, volume) ||
        isWithin(volume, inside.replace(/(?<=\/)\*$/, '').replace(/(?<=.)\/$/, ''));
      if (there.volumes.directories.some(isLost) && !DISPOSABLE.test(inside))
        addTrait(there.volumes.mountedBy, 'destroys');
    }
  }

  noteClone(folder: string, scope: Scope): void {
    const path = this.pathOf(folder, scope);
    const isNew =
      path !== undefined && path !== this.place.workspace && this.links.kindOf(path) === 'missing';
    if (isNew) this.#clones.add(this.links.follow(`${path}/.git`));
  }

  patch(text: string, scope: Scope): void {
    for (const { path, op } of patchedFiles(text)) this.#touch(path, scope, op, {});
  }

  /** Notes a connection, and gives what comes back. `sent` is the local data that goes out, if any. */
  connect(target: string, defaultScheme: string, sent?: Flow): Flow {
    const address = parseAddress(fillHoles(target, '_'), defaultScheme);
    const { scheme, port } = address;
    const isComputed = hasHole(target) && parseAddress(fillHoles(target, '_x'), scheme).host !== address.host;
    const host = isComputed ? '' : address.host;
    const remotes = this.territory.repository?.remotes().values() ?? [];
    const fact: NetworkFact = {
      host,
      scheme,
      ...(port && { port }),
      sends: sent !== undefined,
      loopback: isLoopback(host),
      gitRemote: [...remotes].some((remote) => isSameRepository(address, remote)),
    };
    if (fact.loopback && isGuardRoute(address, this.guard.port)) fact.guard = true;
    if (sent && sent.marks & Mark.environment) fact.carries = 'environment';
    else if (sent && sent.marks & Mark.credential) fact.carries = 'credential';
    if (sent && !fact.loopback) deliver(sent, 'network');
    this.spend(COMMAND_COST);
    this.facts.network.push(fact);
    return flowOf([], undefined, Mark.download);
  }
}
