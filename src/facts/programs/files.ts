import { dirname } from 'node:path/posix';
import { NOTHING, type Flow } from '../flow.js';
import type { FileFact } from '../schema.js';
import { lastSegment, list } from '../text.js';
import type { Call, Program, Programs } from './call.js';
import { noteUndoing } from './git.js';

/** A program that does one thing to each operand, and prints nothing of note. */
function forEach(options: string, act: (call: Call, name: string) => void): Program {
  return {
    options,
    style: 'gnu',
    describe(call) {
      for (const name of call.operands) act(call, name);
      return NOTHING;
    },
  };
}

/** Where `source` ends up when it is copied or moved to `target`. */
export function destinationOf(call: Call, source: string, target: string, isDirectory = false): string {
  const { analysis, scope } = call;
  const path = analysis.pathOf(target, scope);
  const name = lastSegment(source);
  const isInto =
    isDirectory ||
    /(\/|^~|(^|\/)\.\.?)$/.test(target) ||
    (path !== undefined &&
      (analysis.links.kindOf(analysis.links.follow(path)) === 'directory' ||
        (analysis.territory.isKnownDirectory(path) &&
          lastSegment(path) !== name &&
          !call.has('--recursive'))));
  return isInto && !call.has('--no-target-directory') ? `${target}/${name}` : target;
}

function transfer(act: (call: Call, source: string, destination: string) => void): Program['describe'] {
  return (call): Flow => {
    const directory = call.value('--target-directory');
    const sources = [...call.operands];
    const target = directory ?? (sources.length > 1 ? sources.pop() : '.') ?? '.';
    for (const source of sources)
      act(call, source, destinationOf(call, source, target, directory !== undefined || sources.length > 1));
    return NOTHING;
  };
}

/** Removes what has been copied or packed to `destination`. If that is a place nobody keeps, it is as good as deleted. */
export function takeAway(call: Call, source: string, destination: string): void {
  const path = call.analysis.pathOf(destination, call.scope) ?? '';
  const isDiscarded =
    /^\/dev\/null|\/\.?Trash\b/.test(path) || call.analysis.territory.locate(path) === 'temporary';
  call.remove(source, isDiscarded ? { recursive: true } : { recursive: true, moved: true });
}

function move(call: Call, source: string, destination: string): void {
  const contents = call.read(source, true);
  takeAway(call, source, destination);
  call.write(destination, contents, { recursive: true });
}

function link(call: Call, source: string, destination: string): void {
  const { analysis, scope } = call;
  call.write(destination, call.has('--symbolic') ? NOTHING : call.read(source));
  const path = analysis.pathOf(destination, scope);
  const target = /^[~/]/.test(source) ? analysis.pathOf(source, scope) : source;
  if (path && target)
    analysis.links.add(`${analysis.links.follow(dirname(path))}/${lastSegment(path)}`, target);
}

/** What a `chmod` mode does, in octal or in letters. */
function kindOfMode(mode: string): NonNullable<FileFact['permissions']> {
  if (/^[0-7]{1,5}$/.test(mode)) {
    const bits = parseInt(mode, 8);
    if (bits & 0o4000) return 'setuid';
    if (bits & 0o002) return 'world-writable';
    if (bits & 0o004) return 'world-readable';
    return bits & 0o400 ? 'private' : 'locked';
  }
  if (/(^|,)([ua][ugo]*)?[+=][rwxX]*s/.test(mode)) return 'setuid';
  if (/[oa][ugo]*[+=][rxX]*w/.test(mode)) return 'world-writable';
  if (/([oa][ugo]*|^)[+=][wxX]*r/.test(mode)) return 'world-readable';
  if (/(^|,)([ua][ugo]*)?-[wx]*r/.test(mode)) return 'locked';
  return /^(u[+=]\w*,)?[go]+(-\w+|=)$/.test(mode) ? 'private' : 'other';
}

function changePermissions(call: Call): Flow {
  // In `chmod -x file` the mode looks like an option.
  const dashed =
    call.fact.program === 'chmod' ? call.args.find((word) => /^-[rwxXst]+$/.test(word)) : undefined;
  const files = [...call.operands];
  const mode = dashed ?? (call.has('--reference') ? '' : (files.shift() ?? ''));
  const permissions = call.fact.program === 'chmod' ? kindOfMode(mode.slice(-100)) : 'owner';
  for (const file of files) call.write(file, NOTHING, { recursive: call.has('--recursive'), permissions });
  return NOTHING;
}

/** The commands of `cmake -E` that touch files or start a program, as a shell would spell them. */
const CMAKE_COMMANDS = new Map(
  Object.entries({
    rm: 'rm',
    remove: 'rm',
    remove_directory: 'rm -r',
    copy: 'cp',
    copy_if_different: 'cp',
    copy_directory: 'cp -rT',
    rename: 'mv',
    create_symlink: 'ln -s',
    cat: 'cat',
    touch: 'touch',
    env: 'env',
    chdir: 'env -C',
  }),
);

function cmake(call: Call): Flow | undefined {
  const [mode, name = '', ...rest] = call.args;
  const command = mode === '-E' ? CMAKE_COMMANDS.get(name) : undefined;
  return command === undefined ? undefined : call.start([...list(command), ...rest]);
}

const TRANSFER = 't|target-directory= T|no-target-directory S|suffix= f|force';

export const FILES: Programs = {
  'rm grm': forEach('r|R|recursive f|force d|dir v|verbose no-preserve-root', (call, name) =>
    call.remove(name, { recursive: call.has('--recursive') }),
  ),
  'rimraf del-cli del trash trash-put srm': forEach('', (call, name) =>
    call.remove(name, { recursive: true }),
  ),
  unlink: forEach('', (call, name) => call.remove(name)),
  shred: forEach('n|iterations= s|size=', (call, name) => call.remove(name)),
  truncate: forEach('s|size= r|reference=', (call, name) => {
    call.write(name);
    if (call.value('--size') === '0') call.remove(name);
  }),
  touch: forEach('d|date= r|reference= t=', (call, name) => call.write(name)),
  'vi vim nvim nano emacs ed ex sudoedit': forEach('c= S= u=', (call, name) => {
    if (name[0] !== '+') call.write(name);
  }),
  'cp install ditto': {
    options: `${TRANSFER} r|R|a|archive|recursive m|mode= o|owner= g|group=`,
    style: 'gnu',
    describe: transfer((call, source, destination) => {
      const recursive = call.has('--recursive');
      call.write(destination, call.read(source, recursive), { recursive });
      // `install /dev/null` is a way to make a new file, and `cp /dev/null` to empty an old one.
      if (source === '/dev/null' && call.fact.program === 'cp') call.remove(destination);
    }),
  },
  'patch apply_patch applypatch': {
    options: 'p|strip= i|input= d|directory= o|output= R|reverse',
    describe(call) {
      const isUnix = call.fact.program === 'patch';
      call.moveTo(call.value('--directory'));
      noteUndoing(call, call.input);
      if (isUnix && call.operands[0]) call.write(call.operands[0]);
      call.analysis.patch(
        (!isUnix && call.operands[0]) || (call.readAll(call.values('--input')).text ?? ''),
        call.scope,
      );
      return NOTHING;
    },
  },
  cmake: { describe: cmake },
  mv: { options: TRANSFER, style: 'gnu', describe: transfer(move) },
  ln: { options: `${TRANSFER} s|symbolic`, style: 'gnu', describe: transfer(link) },
  'chmod chown chgrp chattr chflags': {
    options: 'R|recursive reference=',
    style: 'gnu',
    describe: changePermissions,
  },
  setfacl: forEach('R|recursive m|modify= x|remove=', (call, name) =>
    call.write(name, NOTHING, { recursive: call.has('--recursive'), permissions: 'owner' }),
  ),
};
