import type { Analysis } from '../analysis.js';
import { addTrait, concatenate, flowOf, Mark, NOTHING, type Flow } from '../flow.js';
import type { CommandFact, Family, Trait } from '../schema.js';
import type { Scope } from '../scope.js';
import { setOf } from '../text.js';
import { parseArguments, type Arguments, type Syntax } from './options.js';

export interface Runner {
  readonly analysis: Analysis;
  script(source: string, scope: Scope, input: Flow): Flow;
  run(words: string[], scope: Scope, input: Flow): Flow;
}

/** What we know about one program. */
export interface Program extends Syntax {
  family?: Family;
  /** Set if the first operand is a subcommand. Lists the subcommands that another one follows, or `*` for all. */
  groups?: string;
  /** The command lines that have each trait, as patterns: see patterns.ts. */
  traits?: Partial<Record<Trait, string>>;
  /** Notes what the program touches, and gives what it prints. By default that is whatever it was fed. */
  describe?: (call: Call) => Flow | void;
}

/** Programs by name. A key may hold several names. */
export type Programs = Record<string, Program>;

const groupSets = new Map<string, ReadonlySet<string>>();

function groupsOf(names: string): ReadonlySet<string> {
  let groups = groupSets.get(names);
  if (!groups) groupSets.set(names, (groups = setOf(names)));
  return groups;
}

/** One use of a program. */
export class Call {
  options!: Arguments['options'];
  operands!: string[];
  beforeDashes: number | undefined;
  subcommand: string[] = [];
  readonly analysis: Analysis;

  constructor(
    readonly runner: Runner,
    readonly fact: CommandFact,
    readonly args: string[],
    public scope: Scope,
    readonly input: Flow,
  ) {
    this.analysis = runner.analysis;
  }

  /** Reads a command line. A program whose subcommands have options of their own does so a second time. */
  parse(args: readonly string[], program: Program): void {
    ({
      options: this.options,
      operands: this.operands,
      beforeDashes: this.beforeDashes,
    } = parseArguments(args, program));
    if (program.groups === undefined) return;
    const groups = groupsOf(program.groups);
    this.subcommand = [];
    for (let word; (word = this.operands.shift()) !== undefined;) {
      const depth = this.subcommand.push(word);
      if (!groups.has(word) && !(program.groups === '*' && depth === 1)) break;
    }
  }

  has(...names: string[]): boolean {
    return names.some((name) => this.options.has(name));
  }

  values(...names: string[]): string[] {
    return names.reduce<string[]>((all, name) => all.concat(this.options.get(name) ?? []), []);
  }

  value(...names: string[]): string | undefined {
    return names.reduce<string | undefined>(
      (last, name) => this.options.get(name)?.at(-1) ?? last,
      undefined,
    );
  }

  trait(trait: Trait): void {
    addTrait(this.fact, trait);
  }

  read(name: string, recursive = false): Flow {
    return name === '-' || name === '/dev/stdin'
      ? this.input
      : this.analysis.read(name, this.scope, recursive);
  }

  /** The contents of these files, or the input if there are none. */
  readAll(names: readonly string[], recursive = false): Flow {
    return names.length === 0 ? this.input : concatenate(names.map((name) => this.read(name, recursive)));
  }

  write(name: string, data?: Flow, details?: Parameters<Analysis['write']>[3]): void {
    this.analysis.write(name, this.scope, data, details);
  }

  /** Writes to the file if one is named, and otherwise gives the data back as output. */
  writeOrPrint(name: string | undefined, data: Flow): Flow {
    if (name === undefined || name === '-' || name === '/dev/stdout') return data;
    this.write(name, data);
    return NOTHING;
  }

  remove(name: string, details?: Parameters<Analysis['remove']>[2]): void {
    this.analysis.remove(name, this.scope, details);
  }

  /** Text made from arguments, with whatever data went into them. */
  print(text: string): Flow {
    return flowOf(this.analysis.holes.flowsIn([text]), text);
  }

  /** Makes the rest of this call, and the commands that it starts, happen in another directory. */
  moveTo(directory: string | undefined): void {
    if (directory === undefined) return;
    const cwd = this.analysis.pathOf(directory, this.scope);
    this.scope = this.scope.child();
    this.scope.cwd = cwd;
  }

  /** Takes this command out of the facts, for a wrapper that does nothing but start another. */
  vanish(): void {
    const { commands } = this.analysis.facts;
    if (commands.at(-1) === this.fact && !this.fact.traits) commands.pop();
  }

  /** Starts another program. */
  start(words: string[], scope = this.scope, input = this.input): Flow {
    return words.length === 0 ? NOTHING : this.runner.run(words, scope.child(this.fact.program), input);
  }

  /** Starts a shell on a script. */
  startScript(source: string, scope = this.scope, input = this.input): Flow {
    return this.runner.script(source, scope.child(this.fact.program), input);
  }

  /** Notes that the program runs `code`, and says whether that comes from somewhere nobody has looked at. */
  runsUnseen(code: Flow): boolean {
    if (code.marks & Mark.download) this.trait('runs-download');
    else if (code.marks & Mark.decoded) this.trait('runs-decoded');
    else return false;
    return true;
  }
}
