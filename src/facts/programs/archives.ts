import { flowOf, NOTHING, type Flow } from '../flow.js';
import type { Call, Programs } from './call.js';
import { takeAway } from './files.js';

const TAR_OPTIONS = `c|create r|append u|update x|get|extract t|list f|file= C|directory= O|to-stdout exclude= X|exclude-from=
  T|files-from= I|use-compress-program= strip-components= transform= remove-files`;

function tar(call: Call): Flow {
  // In `tar czf out.tgz` the first word is a bundle without its dash, and values follow it in order.
  const [first = '', ...rest] = call.args;
  if (/^[a-zA-Z]+$/.test(first)) {
    const options = Array.from(first).flatMap((letter) => [
      `-${letter}`,
      ...('fCTX'.includes(letter) ? rest.splice(0, 1) : []),
    ]);
    call.parse([...options, ...rest], { options: TAR_OPTIONS });
  }
  const archive = call.value('--file') ?? '-';
  const directory = call.value('--directory');
  const inDirectory = (name: string) =>
    directory === undefined || /^[/~]/.test(name) ? name : `${directory}/${name}`;
  if (call.has('--create', '--append', '--update')) {
    const members = call.operands.map(inDirectory);
    const contents = flowOf([call.readAll(members, true)]);
    if (call.has('--remove-files')) for (const name of members) takeAway(call, name, archive);
    return call.writeOrPrint(archive, contents);
  }
  const contents = call.read(archive);
  if (call.has('--to-stdout')) return flowOf([contents]);
  if (call.has('--extract'))
    for (const name of call.operands.length > 0 ? call.operands : ['.'])
      call.write(inDirectory(name), NOTHING, { recursive: true });
  return flowOf([]);
}

function zip(call: Call, [archive = '-', ...members]: string[]): Flow {
  const contents = flowOf([call.readAll(members, true)]);
  if (call.has('--move', '-sdel')) for (const name of members) takeAway(call, name, archive);
  return call.writeOrPrint(archive, contents);
}

/** Unless it prints, a compressor puts a file in the place of each that it is given. */
function compress(call: Call): Flow {
  if (call.has('--list', '--test')) return flowOf([]);
  if (call.has('--stdout') || call.operands.length === 0) return flowOf([call.readAll(call.operands)]);
  for (const name of call.operands) {
    const unpacked = name.replace(/\.(gz|bz2|xz|zst)$/, '');
    if (unpacked !== name) call.write(call.value('-o') ?? unpacked, flowOf([call.read(name)]));
    else if (!call.has('--keep') && call.fact.program !== 'zstd') call.write(name);
  }
  return NOTHING;
}

export const ARCHIVES: Programs = {
  'tar gtar bsdtar': { options: TAR_OPTIONS, style: 'gnu', describe: tar },
  zip: {
    describe(call) {
      const end = call.args.findIndex((word) => word === '-x' || word === '--exclude');
      call.parse(end < 0 ? call.args : call.args.slice(0, end), { options: 'P|password= b= n= m|move' });
      return zip(call, call.operands);
    },
  },
  '7z 7za 7zz': {
    groups: '',
    describe: (call) => (call.subcommand[0] === 'a' ? zip(call, call.operands) : flowOf([])),
  },
  unzip: {
    options: 'd= P= p l t',
    describe(call) {
      const contents = call.readAll(call.operands.slice(0, 1));
      if (call.has('-p')) return flowOf([contents]);
      if (!call.has('-l', '-t')) call.write(call.value('-d') ?? '.', NOTHING, { recursive: true });
      return flowOf([]);
    },
  },
  'gzip gunzip bzip2 bunzip2 xz unxz zstd': {
    options: 'c|stdout k|keep l|list t|test o= S|suffix= T|threads=',
    describe: compress,
  },
};
