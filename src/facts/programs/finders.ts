import { concatenate, flowOf, literal, NOTHING, type Flow } from '../flow.js';
import { SOME_FILES } from '../paths/glob.js';
import { setOf } from '../text.js';
import type { Call, Programs } from './call.js';

const NAME_TESTS = setOf('-name -iname -path -ipath -wholename');
const OTHER_FILTERS =
  setOf(`-regex -iregex -mtime -mmin -atime -amin -ctime -cmin -newer -newermt -size -empty -perm
  -user -group -xtype -lname -inum -samefile`);
const EXEC = setOf('-exec -execdir -ok -okdir');

function listing(paths: string[]): Flow {
  return literal(paths.map((path) => `${path}\n`).join(''));
}

function runOnEach(call: Call, command: string[], paths: string[]): Flow {
  const run = (path: string) =>
    call.start(
      command.map((word) => word.replaceAll('{}', () => path)),
      call.scope,
      NOTHING,
    );
  return concatenate(paths.map(run));
}

/** Follows the expression from left to right, keeping the globs that the files at each action must match. */
function find(call: Call): Flow {
  const args = call.args.slice(
    Math.max(
      0,
      call.args.findIndex((word) => !/^-[HLPEXdsx]$/.test(word)),
    ),
  );
  const end = args.findIndex((word) => /^(-.|[(!]$)/.test(word));
  const given = end < 0 ? args : args.slice(0, end);
  const roots = given.length > 0 ? given : ['.'];
  const outputs: Flow[] = [];
  let globs: string[] = [];
  let isFiltered = false;
  let isNegated = false;
  let depth = 0;
  const selected = () => {
    const below =
      globs.length > 0 ? [...new Set(globs)].map((glob) => `**/${glob}`) : [isFiltered ? SOME_FILES : '**/*'];
    call.analysis.spend(roots.length * below.length * 20);
    return roots.flatMap((root) => below.map((glob) => `${root}/${glob}`));
  };
  for (let at = given.length; at < args.length; at++) {
    const word = args[at] ?? '';
    if (word === '!' || word === '-not') isNegated = true;
    else if (word === '(') depth++;
    else if (word === ')') isNegated &&= --depth > 0;
    else if (NAME_TESTS.has(word) || OTHER_FILTERS.has(word) || word === '-type') {
      const value = word === '-empty' ? '' : (args[++at] ?? '');
      if (!isNegated && NAME_TESTS.has(word)) globs.push(value.replace(/^(\.|\*)\//, ''));
      else if (!isNegated && (word !== '-type' || value === 'l')) isFiltered = true;
      if (depth === 0 || args[at - 2] === '!' || args[at - 2] === '-not') isNegated = false;
    } else if (word === '-prune' && /^-or?$/.test(args[at + 1] ?? '')) [globs, isFiltered] = [[], false];
    else if (word === '-delete') {
      for (const path of selected()) call.remove(path, { recursive: true });
      outputs.push(NOTHING);
    } else if (EXEC.has(word)) {
      const start = ++at;
      while (at < args.length && args[at] !== ';' && !(args[at] === '+' && args[at - 1] === '{}')) at++;
      outputs.push(runOnEach(call, args.slice(start, at), selected()));
    }
  }
  call.operands = roots;
  return outputs.length > 0 ? concatenate(outputs) : listing(selected());
}

function fd(call: Call): Flow {
  const at = call.args.findIndex((word) => /^(-[xX]|--exec(-batch)?)$/.test(word));
  if (at >= 0) call.parse(call.args.slice(0, at), { options: FD_OPTIONS });
  const [pattern = '.', ...roots] = call.operands;
  const name = call.has('--glob') ? pattern : `${pattern.replace(/[\\^$]/g, '')}*`;
  const extension = call.value('--extension');
  const glob = extension ? `*.${extension}` : pattern === '.' || pattern === '' ? '*' : name;
  const paths = (roots.length > 0 ? roots : ['.']).map((root) => `${root}/**/${glob}`);
  if (at < 0) return listing(paths);
  const command = call.args.slice(at + 1).filter((word) => word !== ';');
  return runOnEach(call, command.some((word) => word.includes('{}')) ? command : [...command, '{}'], paths);
}

const FD_OPTIONS =
  'g|glob e|extension= t|type= E|exclude= d|max-depth= S|size= changed-within= changed-before=';

/** Programs that name files without reading them. What they print is a list of globs. */
export const FINDERS: Programs = {
  'find gfind': { describe: find },
  'fd fdfind': { options: FD_OPTIONS, describe: fd },
  ls: {
    options: 'd|directory l I|ignore=',
    describe(call) {
      if (call.has('-l')) return flowOf([]);
      const isItself = (name: string) => call.has('--directory') || /[*?]|\.\w+$/.test(name);
      return listing(
        call.operands.length > 0 ? call.operands.map((name) => (isItself(name) ? name : '*')) : ['*'],
      );
    },
  },
};
