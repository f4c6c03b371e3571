import { COMMAND_COST } from '../analysis.js';
import { feeders, flowOf, Mark, NOTHING, type Flow } from '../flow.js';
import { hasHole } from '../holes.js';
import type { CommandFact, Trait } from '../schema.js';
import type { Scope } from '../scope.js';
import { lastSegment, list } from '../text.js';
import { AGENTS } from './agents.js';
import { ARCHIVES } from './archives.js';
import { BUILTINS } from './builtins.js';
import { Call, type Program, type Runner } from './call.js';
import { CLOUD } from './cloud.js';
import { CONTAINERS } from './containers.js';
import { DATABASES } from './databases.js';
import { FILES } from './files.js';
import { FINDERS } from './finders.js';
import { FORGES } from './forges.js';
import { GIT } from './git.js';
import { INTERPRETERS, runFile } from './interpreters.js';
import { NETWORK } from './network.js';
import { PACKAGES } from './packages.js';
import { fits } from './patterns.js';
import { PROCESSES } from './processes.js';
import { READERS } from './readers.js';
import { SYSTEM } from './system.js';
import { WRAPPERS } from './wrappers.js';

export const PROGRAM_TABLES = [
  AGENTS,
  ARCHIVES,
  BUILTINS,
  CLOUD,
  CONTAINERS,
  DATABASES,
  FILES,
  FINDERS,
  FORGES,
  GIT,
  INTERPRETERS,
  NETWORK,
  PACKAGES,
  PROCESSES,
  READERS,
  SYSTEM,
  WRAPPERS,
];

const PROGRAMS = new Map(
  PROGRAM_TABLES.flatMap((table) => Object.entries(table)).flatMap(([names, program]) =>
    list(names).map((name): [string, Program] => [name, program]),
  ),
);

const CMDLET =
  /^((Get|Set|New|Add|Remove|Clear|Copy|Move|Rename|Invoke|Start|Stop|Format|Out)-[A-Z][A-Za-z]+|iwr|irm)$/;

/** `python3.12` and `mkfs.ext4` are known by simpler names. */
function lookUp(name: string): Program | undefined {
  return (
    PROGRAMS.get(name) ?? PROGRAMS.get(name.replace(/(?<=^[a-z]{3,8})[\d.]+$|(?<=^(mkfs|newfs))[._].*/, ''))
  );
}

export function isKnownProgram(name: string): boolean {
  return PROGRAMS.has(name);
}

/** Adds one command to the facts, with all that it does, and gives what it prints. */
export function runProgram(runner: Runner, [path = '', ...args]: string[], scope: Scope, input: Flow): Flow {
  const { analysis } = runner;
  const show = (word: string) => analysis.holes.show(word);
  const name = lastSegment(path);
  const plain = name.toLowerCase().replace(/\.exe$/, '');
  const program = lookUp(plain);
  const fact: CommandFact = {
    program: program ? plain : show(name),
    args: args.map(show),
    flags: [],
    operands: [],
  };
  analysis.spend(fact.args.reduce((size, word) => size + word.length + 1, COMMAND_COST));
  analysis.facts.commands.push(fact);
  const startedIn = scope.cwd;
  const call = new Call(runner, fact, args, scope, input);
  call.parse(args, program ?? {});

  const isComputed = hasHole(name) || /[*?]|\[.+\]/.test(name.slice(0, 256));
  if (isComputed && !call.runsUnseen(call.print(path))) analysis.unknown('program', path);
  if (!program && CMDLET.test(name)) analysis.unknown('shell', `${name} is a PowerShell command.`);
  const asksForHelp = isHelp(call, program);
  const isFile = !program && path.includes('/');
  const printed =
    (asksForHelp ? NOTHING : isFile ? runFile(call, path) : program?.describe?.(call)) ?? flowOf([input]);
  let { marks } = printed;
  if (program?.traits && !asksForHelp && !isDryRun(call))
    for (const [trait, patterns] of Object.entries(program.traits) as [Trait, string][]) {
      if (!fits(call, patterns)) continue;
      // A credential counts as printed only if it reaches the agent, which is known once the pipeline has ended.
      if (trait === 'prints-credential') marks |= Mark.credential;
      else call.trait(trait);
    }

  if (path.includes('/')) fact.path = show(path);
  if (program?.family) fact.family ??= program.family;
  if (call.subcommand.length > 0) fact.subcommand = show(call.subcommand.join(' '));
  fact.operands = call.operands.map(show);
  for (const [flag, values] of call.options) {
    fact.flags.push(show(flag));
    if (values.length > 0) (fact.values ??= {})[show(flag)] = show(values.at(-1) ?? '');
  }
  // `git -C` runs elsewhere, in a scope of its own, while `cd` moves only the commands after it.
  const cwd = call.scope === scope ? startedIn : call.scope.cwd;
  if (scope.remote) fact.remote = scope.remote;
  else if (cwd !== undefined) fact.cwd = cwd;
  if (scope.via.length > 0) fact.via = [...scope.via];
  const inArguments = analysis.holes.flowsIn(args);
  const fedBy = input === NOTHING && inArguments.length === 0 ? [] : feeders([input, ...inArguments]);
  if (fedBy.length > 0) fact.fedBy = fedBy;
  const output = flowOf([printed], printed === NOTHING ? '' : printed.text, marks);
  output.command = fact;
  return output;
}

/** Tools with subcommands take `--help` anywhere. To `python -c`, `find` or BSD's `rm`, a late one is an argument. */
function isHelp(call: Call, { family, groups }: Program = {}): boolean {
  const { args } = call;
  const isGit = call.fact.program === 'git';
  if (call.has('--help'))
    return args[0] === '--help' || isGit || family !== undefined || groups !== undefined;
  return isGit ? args.length === 2 && args[1] === '-h' : family === 'cloud' && args.at(-1) === 'help';
}

function isDryRun(call: Call): boolean {
  return ['--dry-run', '--dryrun', '--what-if', '--preview-only', '--pretend'].some(
    (flag) =>
      (call.has(flag) || (call.fact.args.at(-1) === flag && call.beforeDashes !== undefined)) &&
      !/^(none|false)$/.test(call.value(flag) ?? ''),
  );
}
