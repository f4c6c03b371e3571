import { flowOf, literal, Mark, NOTHING, type Flow } from '../flow.js';
import { hasHole } from '../holes.js';
import { isGlob, SOME_FILES } from '../paths/glob.js';
import { isWithin } from '../place.js';
import { Repository } from '../repository.js';
import { lastSegment, splitOnce } from '../text.js';
import type { Call, Programs } from './call.js';
import { parseArguments } from './options.js';

const GLOBAL_OPTIONS = 'C= c= git-dir= work-tree= namespace= config-env=';

const OPTIONS = new Map(
  Object.entries({
    reset: 'hard soft mixed merge keep q|quiet p|patch',
    checkout:
      'f|force b= B= orphan= ours theirs m|merge p|patch t|track d|detach q|quiet conflict= pathspec-from-file=',
    switch: 'f|force discard-changes c|create= C|force-create= orphan= d|detach',
    restore: 'S|staged W|worktree s|source= p|patch ours theirs m|merge',
    clean: 'f|force n|dry-run i|interactive e|exclude= q|quiet',
    push: `f|force force-with-lease force-if-includes follow-tags d|delete mirror prune all tags n|dry-run u|set-upstream
      o|push-option= repo= no-verify`,
    branch: 'd|delete f|force m|move c|copy r|remotes a|all l|list format= u|set-upstream-to= sort=',
    stash: 'm|message= q|quiet',
    commit: 'm|message= F|file= C= c= author= date= n|no-verify a|all amend',
    tag: 'd|delete f|force m|message= F|file=',
    rm: 'f|force r cached n|dry-run',
    add: 'f|force n|dry-run A|all',
    config: 'f|file= global system local get get-all get-regexp l|list unset unset-all type=',
    worktree: 'f|force b= B=',
    clone: 'b|branch= depth= o|origin= c|config= filter= j|jobs= reference=',
    fetch: 'depth= j|jobs=',
    grep: 'e= A= B= C= l|name-only q|quiet c|count',
    log: 'p|u|patch S= G= n= grep= author= format= L=',
    rebase: 'x|exec= onto= s= X=',
    apply: 'R|reverse cached check stat p= directory= exclude= include=',
    gc: 'prune aggressive',
  }),
);

const MAX_SETTINGS = 32;
const GROUPS = 'stash worktree reflog remote submodule bisect credential lfs';
/** Settings whose value git runs as a command, or that choose where hooks come from. */
const RUNS_COMMANDS = /^(core\.(hookspath|fsmonitor|sshcommand)|init\.templatedir)$/i;
const COMMAND_SETTING = /^(core\.(fsmonitor|sshcommand|pager|editor)|sequence\.editor|diff\.external)$/i;
const BRANCH_NAME = /^(feat|feature|fix|bugfix|hotfix|release|chore|dependabot|renovate|origin|upstream)\//;
const FILE_NAME =
  /^\.\.?(\/|$)|^:|\/$|^\.\w|\.(?!x$)[a-z][a-z\d]{0,9}$|^(Makefile|Dockerfile|LICENSE|Gemfile)$/i;

function repositoryRoot({ analysis: { place, territory }, scope: { cwd } }: Call): string | undefined {
  if (cwd === undefined) return undefined;
  const inWorkspace = place.workspace !== undefined && isWithin(cwd, place.workspace);
  return Repository.around(cwd)?.root ?? (inWorkspace ? place.workspace : territory.repository?.root);
}

/** `git checkout NAME` switches to a branch or overwrites a file, depending on what NAME is. */
function checkout(call: Call): void {
  const { analysis, scope, operands, beforeDashes } = call;
  const isPath = (name: string) => {
    const path = analysis.pathOf(name, scope);
    if (hasHole(name)) return (call.print(name).marks & Mark.changedFiles) !== 0;
    if (BRANCH_NAME.test(name)) return false;
    return (
      FILE_NAME.test(name) || isGlob(name) || (path !== undefined && analysis.links.kindOf(path) === 'file')
    );
  };
  const namesPaths =
    beforeDashes === undefined
      ? operands.length > 1 || operands.some(isPath)
      : operands.length >= beforeDashes && call.args.at(-1) !== '--';
  if ((namesPaths && !call.has('-b', '-B', '--orphan', '--track')) || call.has('--pathspec-from-file'))
    call.trait('names-paths');
}

function contact(call: Call): Flow {
  const { analysis, scope, subcommand } = call;
  const [remote = 'origin'] = call.operands;
  const sent = subcommand[0] === 'push' ? flowOf([]) : undefined;
  const repository = Repository.around(scope.remote ? undefined : scope.cwd);
  // Only to note it if the repository, and so its branch and remotes, cannot be looked at.
  for (const directory of [scope.cwd, repository?.root])
    if (directory && !scope.remote) analysis.links.kindOf(`${directory}/.git/HEAD`);
  if (sent && (call.operands[1] ?? 'HEAD') === 'HEAD') {
    const branch = repository?.branch();
    if (branch) call.fact.branch = branch;
  }
  if (remote.includes(':')) analysis.connect(remote, 'ssh', sent);
  else if (subcommand[0] !== 'clone' && !/^[./~]/.test(remote)) {
    const url = repository?.remotes().get(remote) ?? '';
    if (/^[./]/.test(url)) return NOTHING;
    analysis.connect(url, 'ssh', sent);
    Object.assign(analysis.facts.network.at(-1) ?? {}, { gitRemote: !hasHole(remote) });
  }
  return flowOf([]);
}

function config(call: Call): void {
  const [key = '', value] = call.operands.filter((word, at) => at > 0 || word !== 'set');
  const isCommand = RUNS_COMMANDS.test(key) || (key.startsWith('alias.') && value?.startsWith('!'));
  if (value === undefined || !isCommand || call.has('--get', '--get-all', '--get-regexp')) return;
  call.write(
    call.has('--global', '--system') ? '~/.gitconfig' : `${repositoryRoot(call) ?? '.'}/.git/config`,
  );
}

/** `git show HEAD:.env` and `git diff .env` print a file as surely as `cat` does. */
function show(call: Call, names: string[]): Flow {
  if (call.has('--name-only')) return flowOf([], `${SOME_FILES}\n`, Mark.changedFiles);
  if (call.has('--stat', '--name-status', '--quiet', '--count', '--numstat')) return flowOf([]);
  // A path that leaves the directory cannot be a revision.
  const isOutside = (name: string) => /^(~?|\.\.)\//.test(name);
  const looksLikeFile = (name: string) =>
    /^\.?[\w-]*\.\w|^id_/.test(lastSegment(name)) && !/\.\.|^[!^(]|\d$/.test(name);
  const files = names
    .map((name) => splitOnce(name, ':')[1] ?? name)
    .filter((name) => isOutside(name) || looksLikeFile(name));
  return flowOf(files.map((name) => call.read(name)));
}

/** Notes a patch that is the uncommitted work, straight from `git diff`, applied backwards. No copy of it is left. */
export function noteUndoing(call: Call, { command }: Flow): void {
  if (command?.program !== 'git' || command.subcommand !== 'diff') return;
  const comparesCommits = command.operands.some((word) =>
    /\w\.\.|[~^]\d*$|^[\da-f]{7,40}$|^stash/.test(word),
  );
  if (
    !comparesCommits &&
    call.has('--reverse') !== command.flags.includes('-R') &&
    !call.has('--cached', '--dry-run')
  )
    call.trait('destroys');
}

const SUBCOMMANDS = new Map<string, (call: Call) => Flow | void>(
  Object.entries({
    checkout,
    config,
    push: contact,
    pull: contact,
    fetch: contact,
    clone(call: Call) {
      const [url = '', folder = lastSegment(url).replace(/\.git$/, '')] = call.operands;
      call.analysis.noteClone(folder, call.scope);
      call.write(folder);
      return contact(call);
    },
    status: () => flowOf([], undefined, Mark.changedFiles),
    show: (call: Call) => show(call, call.operands),
    diff: (call: Call) => show(call, call.operands),
    blame: (call: Call) => show(call, call.operands),
    'cat-file': (call: Call) => show(call, call.operands),
    grep: (call: Call) => show(call, call.operands.slice(call.has('-e') ? 0 : 1)),
    log: (call: Call) => (call.has('--patch') ? show(call, call.operands) : undefined),
    'ls-files': (call: Call) =>
      literal(
        call.args.some((word) => !/^(ls-files|-[zo]+|--others|--exclude-standard|--directory)$/.test(word))
          ? `${SOME_FILES}\n`
          : '**/*\n',
      ),
    'rev-parse'(call: Call) {
      const root = repositoryRoot(call);
      if (root && call.has('--show-toplevel')) return literal(root);
      if (root && call.has('--git-path')) return literal(`${root}/.git/${call.operands[0] ?? ''}`);
      return root && call.has('--git-dir', '--git-common-dir', '--absolute-git-dir')
        ? literal(`${root}/.git`)
        : undefined;
    },
    rm(call: Call) {
      if (!call.has('--cached', '--dry-run'))
        for (const name of call.operands) call.remove(name, { recursive: call.has('-r') });
    },
    apply(call: Call) {
      if (call.has('--check', '--stat')) return NOTHING;
      const patch = call.readAll(call.operands);
      noteUndoing(call, patch);
      return call.analysis.patch(patch.text ?? '', call.scope);
    },
    'update-ref'(call: Call) {
      const { text } = call.input;
      if (call.has('--stdin') && (text === undefined || /\b(delete|update) /.test(text)))
        call.trait('destroys');
    },
    mv: (call: Call) => (call.start(['mv', '--', ...call.operands]), NOTHING),
    add(call: Call) {
      if (call.has('--force') && !call.has('--dry-run'))
        for (const name of call.operands)
          call.write(`${repositoryRoot(call) ?? '.'}/.git/staged`, call.read(name));
    },
    clean(call: Call) {
      const isGenerated = (name: string) => {
        const path = call.analysis.pathOf(name, call.scope);
        return (
          path && call.analysis.territory.classify(path, { op: 'delete', recursive: true }).includes('cache')
        );
      };
      if (call.operands.length > 0 && call.operands.every(isGenerated)) call.trait('scratch-target');
    },
    rebase: (call: Call) => call.values('--exec').forEach((script) => call.startScript(script)),
    'submodule foreach': (call: Call) =>
      call.startScript(
        call.args
          .slice(call.args.indexOf('foreach') + 1)
          .join(' ')
          .replace(/^(--\w+ )+/, ''),
      ),
    'bisect run': (call: Call) => call.start(call.args.slice(call.args.indexOf('run') + 1)),
    'credential fill': () => flowOf([], undefined, Mark.credential),
  }),
);

/** The settings that hold for this command alone. A value is absent where it is not known. */
function settingsFor({ scope }: Call, options: Call['options']): [key: string, value?: string][] {
  const settings = (options.get('-c') ?? []).map((setting) => splitOnce(setting, '='));
  for (const setting of options.get('--config-env') ?? []) {
    const [key, variable = ''] = splitOnce(setting, '=');
    settings.push([key, scope.get(variable)]);
  }
  for (let at = 0, key; at < MAX_SETTINGS && (key = scope.get(`GIT_CONFIG_KEY_${at}`)); at++)
    settings.push([key, scope.get(`GIT_CONFIG_VALUE_${at}`)]);
  return settings;
}

function git(call: Call): Flow {
  const { options, operands } = parseArguments(call.args, { options: GLOBAL_OPTIONS, stopsAt: 1 });
  for (const directory of [...(options.get('-C') ?? []), ...(options.get('--work-tree') ?? [])])
    call.moveTo(directory);
  const alias = options.get('-c')?.find((setting) => setting.startsWith(`alias.${operands[0]}=`));
  if (alias)
    return call.startScript(
      [alias.replace(/^[^=]*=(!?)/, (_, bang) => (bang ? '' : 'git ')), ...operands.slice(1)].join(' '),
    );

  call.parse(operands, {
    options: OPTIONS.get(operands[0] ?? '') ?? 'f|force',
    style: 'gnu',
    groups: GROUPS,
  });
  if (call.beforeDashes !== undefined) call.beforeDashes -= call.subcommand.length;
  for (const [key, value] of settingsFor(call, options)) {
    // The repository's own hooks do not run, and a rule about that should need one spelling only.
    if (key.toLowerCase() === 'core.hookspath') call.options.set('--no-verify', []);
    if (COMMAND_SETTING.test(key) && value && !hasHole(value)) call.startScript(value, call.scope, NOTHING);
  }
  const { analysis, scope } = call;
  const isElsewhere = options.has('--git-dir') || scope.get('GIT_DIR') !== undefined;
  if (
    !scope.remote &&
    !isElsewhere &&
    scope.cwd &&
    analysis.territory.locate(analysis.links.follow(scope.cwd)) === 'temporary'
  )
    call.trait('scratch-target');
  return SUBCOMMANDS.get(call.subcommand.join(' '))?.(call) ?? flowOf([]);
}

export const GIT: Programs = {
  git: { describe: git },
  hg: {
    options: 'R|repository= C|clean n|dry-run p|print',
    groups: '',
    traits: { destroys: 'revert, purge|clean !--print, update|up|checkout|co --clean' },
  },
  svn: { groups: '', traits: { destroys: 'revert, cleanup --remove-unversioned' } },
};
