import type { CommandFact } from './schema.js';

const MAX_DIRECTORIES = 8;
/** Every shell starts with this, whatever its parent had. */
export const USUAL_IFS = ' \t\n';

/** The state of one shell: its directory, its variables and the machine that it runs on. */
export class Scope {
  /** Where the shell may be. A branch that moves it leaves several, and `undefined` is one that is not known. */
  directories: readonly (string | undefined)[];
  directoryStack: readonly (string | undefined)[] = [];
  remote: CommandFact['remote'];
  /** In a container: the local directory behind each of its mounted ones. */
  mounts: readonly [inside: string, local: string][] = [];
  /** In a container: the directories that are named volumes, and the command that mounted them. */
  volumes: { directories: string[]; mountedBy: CommandFact } | undefined;
  via: readonly string[] = [];
  /** What was set in this scope itself. An array has several values, and `@` holds the arguments. */
  readonly own = new Map<string, readonly string[]>();
  #parent: Scope | undefined;

  /** `assigned` gathers the name of every variable that is set here or in a subshell. */
  constructor(
    cwd?: string,
    private readonly assigned = new Set<string>(),
  ) {
    this.directories = [cwd];
  }

  /** Absent when it cannot be worked out. */
  get cwd(): string | undefined {
    return this.directories.length === 1 ? this.directories[0] : undefined;
  }

  set cwd(directory: string | undefined) {
    this.directories = [directory];
  }

  moveToOneOf(directories: (string | undefined)[]): void {
    const distinct = [...new Set(directories)];
    this.directories = distinct.length > MAX_DIRECTORIES ? [undefined] : distinct;
  }

  /** A subshell: it sees everything here, and its changes stay its own. */
  child(wrapper?: string): Scope {
    const child = new Scope(this.cwd, this.assigned);
    child.#parent = this;
    child.directories = this.directories;
    child.directoryStack = this.directoryStack;
    child.remote = this.remote;
    child.mounts = this.mounts;
    child.volumes = this.volumes;
    child.via = wrapper ? [...this.via, wrapper] : this.via;
    if (wrapper) child.own.set('IFS', [USUAL_IFS]);
    return child;
  }

  /** A shell in a container or on another machine, which shares nothing with this one. */
  elsewhere(remote: NonNullable<Scope['remote']>): Scope {
    const scope = new Scope();
    scope.remote = remote;
    scope.via = this.via;
    scope.set('HOME', '~');
    return scope;
  }

  getAll(name: string): readonly string[] | undefined {
    return this.own.get(name) ?? this.#parent?.getAll(name);
  }

  get(name: string): string | undefined {
    return this.getAll(name)?.[0];
  }

  set(name: string, value: string | readonly string[]): void {
    if (name !== '@' && name !== 'OLDPWD') this.assigned.add(name);
    this.own.set(name, typeof value === 'string' ? [value] : value);
  }
}
