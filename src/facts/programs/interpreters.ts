import { describeCode } from '../code/inline.js';
import { flowOf, Mark, NOTHING, type Flow } from '../flow.js';
import { fillHoles, startsWithHole } from '../holes.js';
import type { Scope } from '../scope.js';
import type { Call, Program, Programs } from './call.js';

/** Runs `code` as a shell script in `scope`. */
export function runText(call: Call, code: Flow, scope: Scope): Flow {
  const isUnseen = call.runsUnseen(code);
  const isAllHoles = code.text === undefined || fillHoles(code.text, '').trim() === '';
  if (code.text === undefined || (isAllHoles && (isUnseen || code.marks & Mark.local))) {
    call.analysis.unknown('script', `What ${call.fact.program} would run is not in the call.`);
    return flowOf([]);
  }
  call.vanish();
  return call.runner.script(code.text, scope, code === call.input ? NOTHING : call.input);
}

/** Runs a script file. Its text is known only if the call itself wrote it. */
export function sourceFile(call: Call, name: string, scope: Scope): Flow {
  const code = call.read(name);
  if (code.file?.classes.includes('secret')) call.analysis.loadedSecrets = true;
  return runText(call, code, scope);
}

/** Runs a file by its path, as in `./install.sh`. */
export function runFile(call: Call, path: string): Flow | undefined {
  if (isHookgate(call, path)) return call.start(['hookgate', ...call.args]);
  const code = call.analysis.contentsOf(path, call.scope);
  if (!code || call.runsUnseen(code) || code.text === undefined) return undefined;
  if (/^#!.*(python|node|ruby|perl|php)/.test(code.text.slice(0, 100)))
    return describeCode(call, code.text, 'python');
  return call.startScript(code.text, withArguments(call.scope, call.args));
}

function isHookgate({ analysis, scope }: Call, script: string): boolean {
  if (!script.endsWith('/dist/cli.js')) return false;
  const path = analysis.pathOf(script, scope) ?? script;
  return (
    path.includes('/hookgate/') ||
    analysis.territory.classify(path, { op: 'read', recursive: false }).includes('guard')
  );
}

function withArguments(scope: Scope, args: string[], wrapper?: string): Scope {
  const child = scope.child(wrapper);
  child.set('@', args);
  return child;
}

const SHELL_SYNTAX = { options: 'c s n o= O= rcfile= init-file= version', stopsAt: 1 };

function shell(call: Call): Flow {
  // `+e` switches off what `-e` switches on, and is an option just the same.
  if (call.operands[0]?.startsWith('+'))
    call.parse(
      call.args.map((word) => word.replace(/^\+(?=[a-mo-zO]+$)/, '-')),
      SHELL_SYNTAX,
    );
  if (call.has('-n', '--version')) return NOTHING;
  const [first, ...rest] = call.operands;
  const scope = (args: string[]) => withArguments(call.scope, args, call.fact.program);
  if (call.has('-c')) {
    const inner = scope(rest.slice(1));
    if (rest[0] !== undefined) inner.set('0', rest[0]);
    return runText(call, call.print(first ?? ''), inner);
  }
  const readsInput = first === undefined || first === '-' || call.has('-s');
  return readsInput ? runText(call, call.input, scope(call.operands)) : sourceFile(call, first, scope(rest));
}

const MODULE_OPTION = /^-[BEIOPSbsu]*m/;

function interpreter(language: 'python' | 'javascript', options: string): Program {
  return {
    options,
    describe(call) {
      // Options after the script, the code or the module belong to that, not to the interpreter.
      const moduleAt = language === 'python' ? call.args.findIndex((word) => MODULE_OPTION.test(word)) : -1;
      call.parse(moduleAt < 0 ? call.args : call.args.slice(0, moduleAt), { options, stopsAt: 1 });
      if (
        moduleAt >= 0 &&
        call.operands.length === 0 &&
        call.fact.program.startsWith('py') &&
        !call.has('--eval')
      ) {
        call.vanish();
        const [option = '', ...rest] = call.args.slice(moduleAt);
        const attached = option.replace(MODULE_OPTION, '');
        return call.start(attached ? [attached, ...rest] : rest);
      }
      return runCode(call, language);
    },
  };
}

export function runCode(call: Call, language: 'python' | 'javascript'): Flow {
  const inline = call.values('--eval', '--print').filter((code) => code !== 'e');
  if (call.value('--print') === 'e') inline.push(...call.operands.splice(0, 1));
  if (call.has('--version', '--check')) return flowOf([]);
  for (const file of call.values('--env-file')) call.read(file);
  // Perl's and Ruby's `-p` and `-n` make a filter of the code, and `-i` edits the files in place.
  if (call.has('-i', '-n', '-p') && inline.length > 0 && /^(perl|ruby)/.test(call.fact.program)) {
    if (!call.has('-i')) return flowOf([call.readAll(call.operands)]);
    for (const file of call.operands) call.write(file);
    return NOTHING;
  }
  // In `php -- a b` the words are arguments, and the script comes from standard input.
  const namesNoScript = call.fact.program === 'php' && call.args.at(-call.operands.length - 1) === '--';
  const [script = '-', ...args] = namesNoScript ? [] : call.operands;
  if (inline.length === 0 && isHookgate(call, script)) return call.start(['hookgate', ...args]);
  if (inline.length === 0 && /(^|\/)(manage\.py|setup\.py|artisan|bin\/(console|rails))$/.test(script)) {
    call.vanish();
    return call.start([script, ...args]);
  }
  const code = inline.length > 0 ? call.print(inline.join('\n')) : call.read(script);
  // Downloaded data in a string of the agent's own code is data.
  if (code.text === undefined || startsWithHole(code.text.trimStart())) call.runsUnseen(code);
  const printed = code.text === undefined ? NOTHING : describeCode(call, code.text, language);
  return flowOf(code === call.input ? [printed] : [printed, call.input]);
}

export const INTERPRETERS: Programs = {
  'sh bash zsh dash ksh ash mksh fish csh tcsh': { ...SHELL_SYNTAX, describe: shell },
  'python pypy py ipython': interpreter('python', 'c|eval= W= X= V|version'),
  'node nodejs tsx ts-node': interpreter(
    'javascript',
    'e|eval= p|print= r|require= import= loader= input-type= env-file= v|version c|check',
  ),
  'ruby perl lua osascript rscript': interpreter('python', 'e|E|eval= I= M= r= v|version c|check'),
  php: interpreter('python', 'r|eval= d= S= t= v|version l|check'),
  'pwsh powershell cmd': {
    describe(call) {
      const [first = ''] = call.args;
      if (!call.runsUnseen(call.input) && !/^--?v(ersion)?$/i.test(first))
        call.analysis.unknown('shell', `Commands for ${call.fact.program} are not understood.`);
    },
  },
};
