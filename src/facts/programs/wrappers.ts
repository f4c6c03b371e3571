import { concatenate, flowOf, literal, Mark, NOTHING, type Flow } from '../flow.js';
import { startsWithHole } from '../holes.js';
import { splitOnce } from '../text.js';
import { printEnvironment } from './builtins.js';
import type { Call, Program, Programs } from './call.js';

/** Starts the command in `words`, after any `NAME=value` in front of it. */
export function unwrap(call: Call, words: string[]): Flow | undefined {
  const scope = call.scope.child();
  // `env $(cat .env) command` takes its settings from a file.
  const isFromFile = (word: string) => startsWithHole(word) && (call.print(word).marks & Mark.local) !== 0;
  const start = words.findIndex(
    (word) => !/^(\w+=|--?$)/.test(word) && !(call.fact.program === 'env' && isFromFile(word)),
  );
  if (start < 0) return undefined;
  for (const [name, value = ''] of words.slice(0, start).map((word) => splitOnce(word, '=')))
    scope.set(name, value);
  call.vanish();
  return call.start(words.slice(start), scope);
}

/** A program that runs the command that follows its options and `skip` operands. */
function wrapper(options = '', skip = 0): Program {
  return {
    options,
    stopsAt: skip + 1,
    describe(call) {
      call.moveTo(call.value('--chdir'));
      const script =
        call.value('--command') ?? (call.operands[skip] === '-c' ? call.operands[skip + 1] : undefined);
      return script === undefined ? unwrap(call, call.operands.slice(skip)) : call.startScript(script);
    },
  };
}

/** For tools such as `uv run` and `bundle exec`: runs the command that follows one of `verbs` and `skip` operands. */
export function afterVerb(verbs: string[], options = '', skip = 0): (call: Call) => Flow | undefined {
  return (call) => {
    const [verb = ''] = call.subcommand.slice(-1);
    if (!verbs.includes(verb)) return undefined;
    call.moveTo(call.value('--directory'));
    call.parse(call.args.slice(call.args.indexOf(verb) + 1), { options, stopsAt: skip + 1 });
    call.operands.splice(0, skip);
    return runPackage(call);
  };
}

/** The operands are a command whose name may be a package with a scope and a version. */
function runPackage(call: Call): Flow | undefined {
  const script = call.value('--call');
  if (script !== undefined) return call.startScript(script);
  const [name, ...args] = call.operands;
  if (name === undefined) return undefined;
  if (/^https?:/.test(name) && call.fact.program === 'uv')
    call.runsUnseen(call.analysis.connect(name, 'https'));
  if (name === '-' || name.endsWith('.py')) return unwrap(call, ['python', name, ...args]);
  return unwrap(call, [
    name.replace(/(?<=.)@[\w.^~-]*$/, '').replace('@changesets/cli', 'changeset'),
    ...args,
  ]);
}

function env(call: Call): Flow {
  call.moveTo(call.value('--chdir'));
  const split = call.value('--split-string');
  if (split !== undefined) return call.startScript([split, ...call.operands].join(' '));
  return unwrap(call, call.operands) ?? printEnvironment(call);
}

/** The words that `xargs` would take from its input. One hole stands for an input that is not known. */
function inputItems(call: Call, input: Flow, byLine: boolean): string[] {
  const items = input.text?.split(byLine ? '\n' : /\s+/).filter(Boolean) ?? [];
  return items.length > 0 ? items : [call.analysis.holes.add('$input', input)];
}

function xargs(call: Call): Flow {
  const file = call.value('--arg-file');
  const input = file === undefined ? call.input : call.read(file);
  const placeholder = call.value('-I', '--replace') ?? (call.has('--replace') ? '{}' : undefined);
  const items = inputItems(call, input, placeholder !== undefined || call.has('--null', '--delimiter'));
  const command = call.operands.length > 0 ? call.operands : ['echo'];
  const lines = placeholder
    ? items.map((item) => command.map((word) => word.replaceAll(placeholder, () => item)))
    : [[...command, ...items]];
  call.vanish();
  return concatenate(lines.map((words) => call.start(words, call.scope, NOTHING)));
}

function parallel(call: Call): Flow {
  const at = call.operands.indexOf(':::');
  const items = at < 0 ? inputItems(call, call.input, true) : call.operands.slice(at + 1);
  const script = (at < 0 ? call.operands : call.operands.slice(0, at)).join(' ');
  const template = script.includes('{}') ? script : `${script} {}`;
  return concatenate(
    items.map((item) =>
      call.startScript(
        template.replaceAll('{}', () => item),
        call.scope,
        NOTHING,
      ),
    ),
  );
}

/** A manager of tool versions. What it prints by itself is meant for `eval`, and sets variables. */
function versionManager(verb: string, skip = 0): Program {
  const run = afterVerb([verb], 'using=', skip);
  return { groups: '', describe: (call) => run(call) ?? flowOf([], undefined, Mark.local) };
}

const runEach = (call: Call, scripts: string[]) =>
  concatenate(scripts.map((script) => call.startScript(script)));

export const WRAPPERS: Programs = {
  'sudo doas pkexec run0': {
    ...wrapper(
      'u|user= g|group= h|host= p|prompt= C|close-from= D|chdir= R|chroot= T= U= r= t= s|shell i|login e|edit',
    ),
    describe(call) {
      call.moveTo(call.value('--chdir'));
      if (call.has('--edit')) return call.operands.forEach((file) => call.write(file));
      return unwrap(
        call,
        call.operands.length === 0 && call.has('--shell', '--login') ? ['sh'] : call.operands,
      );
    },
  },
  'su runuser': {
    options: 'c|command= s|shell= u|user= g|group=',
    describe: (call) =>
      call.has('--user')
        ? unwrap(call, call.operands)
        : call.start(['sh', ...call.values('--command').flatMap((each) => ['-c', each])]),
  },
  env: { options: 'u|unset= C|chdir= S|split-string= P=', stopsAt: 1, describe: env },
  'command builtin': {
    options: 'v V p',
    stopsAt: 1,
    describe(call) {
      if (call.has('-v', '-V')) return literal(call.operands.join('\n'));
      // No subshell: `builtin cd` moves this shell.
      call.vanish();
      return call.operands.length > 0 ? call.runner.run(call.operands, call.scope, call.input) : NOTHING;
    },
  },
  'nohup setsid unbuffer chronic busybox toybox noglob nocorrect fakeroot torsocks cross-env rtk winpty microk8s k3s gio corepack shx entr':
    wrapper(),
  exec: wrapper('a='),
  time: wrapper('f|format= o|output='),
  'nice ionice': wrapper('n|adjustment= c|class='),
  stdbuf: wrapper('i= o= e='),
  caffeinate: wrapper('t= w='),
  'strace ltrace valgrind': wrapper('e= o= p= s= u= E='),
  'xvfb-run proxychains proxychains4 firejail unshare nsenter systemd-run arch': wrapper(
    's= f= t|target= p|property= unit=',
  ),
  'timeout gtimeout': wrapper('s|signal= k|kill-after=', 1),
  'taskset chrt chroot gosu su-exec': wrapper('', 1),
  flock: wrapper('w|timeout= E= c|command=', 1),
  'script sg': wrapper('c|command=', 1),
  sshpass: wrapper('p= f= d= P='),
  'dotenv env-cmd': wrapper('e= f|file= c= v='),
  'npx bunx pnpx uvx': {
    options: 'p|package= c|call= from= with= python= registry= w|workspace= prefix=',
    stopsAt: 1,
    describe: runPackage,
  },
  'dotenvx infisical pipenv pipx rye pixi devbox asdf volta composer': {
    groups: '',
    describe: afterVerb(['run', 'exec'], 'f|env-file= e|env= spec= node='),
  },
  'pyenv rbenv nodenv goenv jenv fnm': versionManager('exec'),
  'direnv nvm': versionManager('exec', 1),
  rustup: versionManager('run', 1),
  xcrun: wrapper('sdk= toolchain='),
  watchexec: wrapper('w|watch= e|exts= i|ignore= f|filter='),
  nodemon: {
    options: 'x|exec=',
    describe: (call) => runEach(call, call.values('--exec')),
  },
  'aws-vault': {
    groups: '',
    describe: (call) => (call.subcommand[0] === 'exec' ? unwrap(call, call.operands.slice(1)) : undefined),
  },
  sops: {
    options: 'user= filename= input-type= output-type= config=',
    describe(call) {
      const [verb = '', , script] = call.operands;
      if (!/^exec-(env|file)$/.test(verb) || script === undefined) return undefined;
      if (verb === 'exec-env') call.analysis.loadedSecrets = true;
      return call.startScript(script);
    },
  },
  envchain: wrapper('', 1),
  'mise nix chamber': {
    describe(call) {
      const at = call.args.findIndex((word) => ['--', '-c', '--command'].includes(word));
      return at < 0 ? flowOf([], undefined, Mark.local) : unwrap(call, call.args.slice(at + 1));
    },
  },
  'nix-shell': {
    options: 'run|command=',
    describe: (call) => runEach(call, call.values('--command')),
  },
  watch: {
    options: 'n|interval=',
    stopsAt: 1,
    describe: (call) => call.startScript(call.operands.join(' ')),
  },
  hyperfine: {
    options: 'w|warmup= r|runs= p|prepare= s|setup= c|cleanup= conclude= n= export-json= export-markdown=',
    describe: (call) =>
      runEach(call, [
        ...call.values('--setup', '--prepare'),
        ...call.operands,
        ...call.values('--conclude', '--cleanup'),
      ]),
  },
  concurrently: {
    options: 'n|names= c|prefix-colors= p|prefix= s|success=',
    describe: (call) => runEach(call, call.operands),
  },
  screen: wrapper('S= c= p='),
  tmux: {
    options: 's= t= n= c= L= S= x= y= F= e=',
    groups: '',
    describe: (call) =>
      /^(new|split|send|run)/.test(call.subcommand[0] ?? '')
        ? call.startScript(call.operands.filter((word) => !/^(Enter|C-.)$/.test(word)).join(' '))
        : undefined,
  },
  xargs: {
    options: '0|null J|I= i|replace? n|max-args= P|max-procs= L= s|max-chars= d|delimiter= E= a|arg-file=',
    stopsAt: 1,
    describe: xargs,
  },
  parallel: { options: 'j|jobs= n= N= L= S=', stopsAt: 1, describe: parallel },
};
