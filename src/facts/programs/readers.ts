import { concatenate, flowOf, Mark, NOTHING, type Flow } from '../flow.js';
import { SOME_FILES } from '../paths/glob.js';
import { splitOnce } from '../text.js';
import type { Call, Program, Programs } from './call.js';
import { namesGuard } from './processes.js';

/** A program that prints, in some form, the files that it is given. */
function reader(options = ''): Program {
  return { options, describe: (call) => flowOf([call.readAll(call.operands)]) };
}

/** A program that tells something about its files without showing what is in them. */
function summary(call: Call, files = call.operands): Flow {
  call.readAll(files);
  return flowOf([]);
}

/** Some of the lines of `input`. A listing of everything becomes a listing of some things. */
function someLines(input: Flow): Flow {
  return flowOf([input], input.text?.replace(/(?<=^|\/)\*$/gm, SOME_FILES));
}

/** The files that a search reads. Each glob narrows it, unless it only excludes. */
export function searchedFiles(paths: string[], globs: string[]): string[] {
  const includes = globs
    .filter((glob) => glob[0] !== '!')
    .flatMap((glob) => {
      const [, start = glob, choices = '', end = ''] = /^([^{]*)\{([^}]*)\}(.*)$/.exec(glob) ?? [];
      return choices.split(',').map((choice) => start + choice + end);
    });
  return [...paths, ...paths.flatMap((path) => includes.map((glob) => `${path}/**/${glob}`))];
}

function grep(call: Call): Flow {
  const isPatternGiven = call.has('--regexp', '--file', '--files');
  const patterns = isPatternGiven ? call.values('--regexp') : call.operands.slice(0, 1);
  const paths = call.operands.slice(isPatternGiven ? 0 : 1);
  const isGrep = call.fact.program.endsWith('grep');
  const recursive = isGrep ? call.has('--recursive') : paths.length > 0 || call.input === NOTHING;
  const roots = paths.length === 0 && recursive ? ['.'] : paths;
  const found = call.readAll(recursive ? searchedFiles(roots, call.values('--include')) : roots, recursive);
  if (call.has('--files-with-matches', '--files'))
    return flowOf([], roots.map((root) => `${root}/${SOME_FILES}\n`).join('') || undefined);
  if (call.has('--quiet', '--count')) return flowOf([]);
  const pattern = patterns.join('|');
  // A pattern that ends at the `=` shows the names of variables, not their values.
  if (call.has('--only-matching') && /^\^(\[[\w^=-]+\]|\\w)[*+]=?$/.test(pattern)) return flowOf([]);
  if (call.has('--invert-match')) return flowOf([found], found.text);
  const output = someLines(found);
  if (namesGuard(call, pattern)) output.marks |= Mark.guard;
  const seeksCredential =
    /key|token|secret|pass|cred|auth|aws|^\.?\*?$/i.test(pattern) || call.analysis.loadedSecrets;
  if (found.marks & Mark.environment && !seeksCredential) output.marks &= ~Mark.credential;
  return output;
}

function sed(call: Call): Flow {
  const inPlace = call.args.some((word) => /^(-[Ernsuz]*i|--in-place)/.test(word));
  // BSD takes the backup suffix as a word of its own, and the letters of a GNU suffix are not options.
  const args = call.args.filter((word) => word !== '').map((word) => word.replace(/^(-[Ernsuz]*i).+/, '$1'));
  call.parse(args, { options: 'e|expression= f|file= i|in-place l=' });
  const hasScript = call.has('--expression', '--file');
  const files = call.operands.slice(hasScript ? 0 : 1);
  // With `-n`, lines that an address leaves out are not printed either.
  const script = (call.value('--expression') ?? call.operands[0] ?? '').replace(
    call.has('-n') ? /^\/[^/]*\// : '',
    '',
  );
  if (!inPlace)
    return /^s(.)=\.[*+]\$?\1[^\\&]*$/.test(script) ? summary(call, files) : flowOf([call.readAll(files)]);
  for (const file of files) call.write(file);
  return NOTHING;
}

function awk(call: Call): Flow {
  const [script = ''] = call.has('--file') ? [] : call.operands;
  const files = call.operands.slice(call.has('--file') ? 0 : 1).filter((word) => !/^\w+=/.test(word));
  if (call.value('--include') === 'inplace') return (files.forEach((file) => call.write(file)), NOTHING);
  const started = Array.from(script.matchAll(/system\("([^"]+)"\)/g), ([, command = '']) =>
    call.startScript(command),
  );
  if (call.value('-F') === '=' && /\{ *print \$1 *\}$/.test(script)) return summary(call, files);
  return flowOf([call.readAll(files), ...started]);
}

function jq(call: Call): Flow {
  const args = [...call.args];
  const extra: string[] = [];
  for (let at; (at = args.findIndex((word) => /^--(arg|argjson|slurpfile|rawfile)$/.test(word))) >= 0;) {
    const [flag = '', , value = ''] = args.splice(at, 3);
    if (flag.endsWith('file')) extra.push(value);
  }
  call.parse(args, { options: 'i|inplace f|from-file indent= o|output-format= p|input-format=' });
  const [filter = '', ...files] = call.operands.filter((word, at) => at > 0 || !/^(e|eval)$/.test(word));
  if (call.has('--inplace')) return (files.forEach((file) => call.write(file)), NOTHING);
  if (/(^|\| *)(keys|length)$/.test(filter)) return summary(call, files);
  return flowOf([
    call.readAll(files),
    ...extra.map((file) => call.read(file)),
    ...call.analysis.holes.flowsIn(call.args),
  ]);
}

function decoder(call: Call): Flow {
  const input = call.readAll([...call.operands.slice(0, 1), ...call.values('--input')]);
  return call.writeOrPrint(
    call.value('--output'),
    flowOf([input], undefined, call.has('--decode') ? Mark.decoded : 0),
  );
}

function openssl(call: Call): Flow {
  const [operation = ''] = call.operands;
  const data = call.readAll(call.values('--in'));
  const showsInput =
    /^(enc|base64|rsa|ec|pkey|pkcs8|pkcs12|aes.*)$/.test(operation) && !call.has('--pubout', '--noout');
  for (const address of call.values('--connect'))
    call.analysis.connect(address, 'tls', call.input.from.length > 0 ? data : undefined);
  const output = flowOf(showsInput ? [data] : [], undefined, call.has('-d') ? Mark.decoded : 0);
  return call.writeOrPrint(call.value('--out'), output);
}

export const READERS: Programs = {
  cat: { options: '', describe: (call) => call.readAll(call.operands) },
  'head tail': { options: 'n|lines= c|bytes=', describe: (call) => someLines(call.readAll(call.operands)) },
  'sort uniq shuf tac': {
    options: 'o|output= k|key= t|field-separator= S= T=',
    describe: (call) => call.writeOrPrint(call.value('--output'), call.readAll(call.operands)),
  },
  [`less more most bat batcat nl rev od hexdump hd strings fold fmt pr column expand unexpand paste join comm look
    zcat bzcat xzcat zless iconv json.tool pygmentize highlight view xmllint envsubst sdiff colordiff`]:
    reader(),
  diff: {
    options: 'r|recursive q|brief x|exclude= I= U= label=',
    describe: (call) =>
      call.has('--brief') ? summary(call) : flowOf([call.readAll(call.operands, call.has('--recursive'))]),
  },
  cut: {
    options: 'd|delimiter= f|fields= c|characters= b|bytes=',
    describe: (call) =>
      call.value('--delimiter') === '=' && call.value('--fields') === '1'
        ? summary(call)
        : flowOf([call.readAll(call.operands)]),
  },
  'wc cksum sum md5 md5sum shasum sha1sum sha256sum sha512sum b2sum cmp shellcheck': {
    options: 'a=',
    describe: (call) => summary(call),
  },
  'grep egrep fgrep zgrep': {
    options: `e|regexp= f|file= r|R|recursive l|L|files-with-matches q|silent|quiet c|count v|invert-match o|only-matching
      A= B= C|context= m|max-count= d= include= exclude= exclude-dir=`,
    describe: grep,
  },
  'rg ag ack': {
    options: `e|regexp= f|file= files l|files-with-matches q|quiet c|count v|invert-match o|only-matching g|glob|iglob|include=
      A|after-context= B|before-context= C|context= m|max-count= t|type= T|type-not= r|replace= j|threads= M|max-columns=
      d|max-depth= color= sort= ignore= ignore-file=`,
    describe: grep,
  },
  'sed gsed': { describe: sed },
  sd: {
    options: 'p|preview f|flags= n|max-replacements=',
    describe(call) {
      const files = call.operands.slice(2);
      if (files.length === 0 || call.has('--preview')) return flowOf([call.readAll(files)]);
      for (const file of files) call.write(file);
      return NOTHING;
    },
  },
  'awk gawk mawk nawk': { options: 'F= v= f|file= i|include=', describe: awk },
  'jq yq gojq': { describe: jq },
  'base64 base32 basenc': { options: 'd|D|decode w|wrap= i|input= o|output=', describe: decoder },
  xxd: { options: 'r|decode l= s= c= g=', describe: decoder },
  openssl: {
    options: 'in= out= connect= key= keyout= inkey= passin= passout= k= subj= days=',
    style: 'go',
    describe: openssl,
  },
  'gpg gpg2': {
    options: 'o|output= r|recipient= u|local-user= d|decrypt c|symmetric e|encrypt',
    traits: { 'prints-credential': '--export-secret-keys|--export-secret-subkeys' },
    describe: (call) =>
      call.has('--decrypt', '--symmetric', '--encrypt')
        ? call.writeOrPrint(call.value('--output'), flowOf([call.readAll(call.operands)]))
        : flowOf([]),
  },
  tee: {
    options: 'a|append',
    describe(call) {
      for (const file of call.operands) call.write(file, call.input);
      return call.input;
    },
  },
  sponge: { describe: (call) => call.writeOrPrint(call.operands[0], call.input) },
  dd: {
    describe(call) {
      const settings = new Map(call.operands.map((word) => splitOnce(word, '=') as [string, string]));
      return call.writeOrPrint(settings.get('of'), concatenate([call.read(settings.get('if') ?? '-')]));
    },
  },
};
