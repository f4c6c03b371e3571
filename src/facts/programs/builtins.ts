import { dirname, resolve } from 'node:path/posix';
import { flowOf, literal, Mark, NOTHING, type Flow } from '../flow.js';
import { hasHole, startsWithHole } from '../holes.js';
import { isCredentialName, lastSegment } from '../text.js';
import type { Call, Programs } from './call.js';
import { runText, sourceFile } from './interpreters.js';

const MAX_DIRECTORY = 1024;

export function printEnvironment(call: Call): Flow {
  call.trait('prints-environment');
  return flowOf(
    [],
    undefined,
    call.scope.remote === 'container' ? Mark.environment : Mark.environment | Mark.credential,
  );
}

function changeDirectory({ scope, analysis, operands, fact }: Call): Flow {
  const target = operands[0] === '-' ? scope.get('OLDPWD') : (operands[0] ?? '~');
  if (fact.program === 'pushd') scope.directoryStack = [scope.cwd, ...scope.directoryStack.slice(0, 20)];
  scope.set('OLDPWD', scope.cwd ?? analysis.holes.add('$OLDPWD'));
  const ways = target === undefined ? [] : (analysis.possibilities(target, scope) ?? [[target, scope]]);
  const reached = ways.map(([name, from]) => {
    // In a container only an absolute path is of use: it may lead to a mounted directory.
    const path = !from.remote
      ? analysis.pathOf(name, from)
      : name[0] === '/'
        ? name
        : from.cwd && `${from.cwd}/${name}`;
    // Every later command repeats the directory, so an endless chain of `cd` must not make it grow.
    return path && path.length <= MAX_DIRECTORY ? path : undefined;
  });
  scope.moveToOneOf(reached.length > 0 ? reached : [undefined]);
  return NOTHING;
}

function unescape(text: string): string {
  return text.replace(/\\([nt0\\]|x[\da-f]{2})/gi, (_, code: string) =>
    code[0] === 'x'
      ? String.fromCharCode(parseInt(code.slice(1), 16))
      : code === 't'
        ? '\t'
        : code === '\\'
          ? code
          : '\n',
  );
}

function printf(call: Call): Flow {
  const variable = call.args[0] === '-v' ? call.args[1] : undefined;
  const [format = '', ...values] = call.args.slice(variable ? 2 : call.args[0] === '--' ? 1 : 0);
  let text = '';
  let used = 0;
  for (let before = -1; used > before && (before < 0 || used < values.length);) {
    before = used;
    call.analysis.spend(format.length);
    text += unescape(format).replace(/%[-\d.]{0,8}[a-z%]/g, (code) =>
      code === '%%' ? '%' : (values[used++] ?? ''),
    );
  }
  if (variable) call.scope.set(variable, text);
  return variable ? NOTHING : call.print(text);
}

function readVariables(call: Call): Flow {
  const { input, operands, analysis, scope } = call;
  const isOneLine = input.text !== undefined && operands.length === 1 && !input.text.trimEnd().includes('\n');
  const names = [...operands, ...call.values('-a')];
  if (names.length === 0) names.push(call.fact.program === 'read' ? 'REPLY' : 'MAPFILE');
  for (const name of names)
    scope.set(name, (isOneLine && input.text?.trim()) || analysis.holes.add(`$${name}`, input));
  // Split at `=`, the first field is a setting's name and holds nothing of its value.
  const [key, value] = operands;
  if (key && value && scope.get('IFS') === '=') scope.set(key, analysis.holes.add(`$${key}`));
  return NOTHING;
}

const eachOperand = (change: (operand: string, call: Call) => string | undefined) => (call: Call) => {
  const lines = call.operands.map((operand) => change(operand, call));
  return lines.includes(undefined) ? flowOf([]) : literal(`${lines.join('\n')}\n`);
};

/** The shell's own commands, and the small programs that scripts use to put paths together. */
export const BUILTINS: Programs = {
  'cd pushd chdir': { describe: changeDirectory },
  popd: {
    describe({ scope }) {
      [scope.cwd, ...scope.directoryStack] = scope.directoryStack;
      return NOTHING;
    },
  },
  pwd: { describe: ({ scope }) => flowOf([], scope.cwd) },
  whoami: { describe: ({ analysis }) => literal(lastSegment(analysis.place.home)) },
  'echo print': {
    describe(call) {
      const start = call.args.findIndex((word) => !/^-[neE]+$/.test(word));
      const text = `${call.args.slice(Math.max(start, 0)).join(' ')}\n`;
      return call.print(start > 0 && call.args[0]?.includes('e') ? unescape(text) : text);
    },
  },
  printf: { describe: printf },
  'mapfile readarray': { options: 'd= n= O= s= u= C= c=', describe: readVariables },
  read: { options: 'a= d= n= N= p= t= u=', describe: readVariables },
  'export declare typeset': {
    options: 'p x f F',
    describe: (call) =>
      call.operands.length === 0 && !call.has('-f', '-F') ? printEnvironment(call) : NOTHING,
  },
  set: {
    describe(call) {
      if (call.args[0] === '--') call.scope.set('@', call.args.slice(1));
      return call.args.length === 0 ? printEnvironment(call) : NOTHING;
    },
  },
  unset: { describe: ({ operands, scope }) => (operands.forEach((name) => scope.set(name, '')), NOTHING) },
  shift: {
    describe: ({ scope, operands }) =>
      scope.set('@', scope.getAll('@')?.slice(Number(operands[0] ?? 1)) ?? []),
  },
  printenv: {
    describe(call) {
      if (call.operands.length === 0) return printEnvironment(call);
      const isCredential = call.operands.some(isCredentialName) || call.analysis.loadedSecrets;
      return flowOf([], undefined, isCredential ? Mark.credential : 0);
    },
  },
  eval: { describe: (call) => runText(call, call.print(call.args.join(' ')), call.scope) },
  'source .': { stopsAt: 1, describe: (call) => sourceFile(call, call.operands[0] ?? '', call.scope) },
  trap: {
    describe: (call) => (call.operands.length > 1 ? call.startScript(call.operands[0] ?? '') : NOTHING),
  },
  alias: {
    // An alias is as good as run: its use may come in a later call, where it looks like any other name.
    describe: (call) =>
      call.operands.forEach((each) => each.includes('=') && call.startScript(each.replace(/^[^=]*=/, ''))),
  },
  mktemp: {
    options: 'p|tmpdir= t d|directory suffix=',
    describe(call) {
      const [template] = call.operands;
      const directory = call.value('--tmpdir') ?? (template && !call.has('-t') ? undefined : '/tmp');
      const name = `${template ?? 'tmp.XXXXXX'}${call.analysis.facts.commands.length}`;
      return literal(directory ? `${directory}/${name}` : name);
    },
  },
  dirname: {
    describe: eachOperand((path, { analysis, scope }) => {
      // A script's own directory is taken to be the one it is run from.
      if (/^\$(0|\{?BASH_SOURCE)/.test(analysis.holes.show(path))) return '.';
      return startsWithHole(path)
        ? undefined
        : dirname(path[0] === '~' ? (analysis.pathOf(path, scope) ?? path) : path);
    }),
  },
  basename: {
    describe: ({ operands: [path = ''] }) => flowOf([], hasHole(path) ? undefined : lastSegment(path)),
  },
  'realpath readlink': {
    describe: eachOperand((path, { analysis, scope }) => {
      const absolute = analysis.pathOf(path, scope);
      return absolute && analysis.links.follow(resolve(absolute));
    }),
  },
  which: { describe: eachOperand((name) => `/usr/bin/${name}`) },
  'true false : test [ sleep wait exit return local readonly': { describe: () => NOTHING },
  // What these print is meant for `eval`, and sets variables.
  [`ssh-agent gpg-agent starship zoxide opam dircolors docker-machine
    luarocks getopt keychain dbus-launch`]: { describe: () => flowOf([], undefined, Mark.local) },
};
