import { flowOf, Mark, type Flow } from '../flow.js';
import { startsWithHole } from '../holes.js';
import type { Call } from '../programs/call.js';
import { isCredentialName, list } from '../text.js';
import { tokenize, type Language, type Token } from './tokens.js';
import { Values, type Span } from './values.js';

type Act = keyof typeof FUNCTIONS;

/** Functions by the last part of their name, in Python, JavaScript, Ruby, Perl and PHP. */
const FUNCTIONS = {
  open: 'open openSync fopen',
  read: 'readFileSync readFile createReadStream read_text read_bytes readTextFile readTextFileSync file_get_contents dotenv_values File.read Bun.file',
  write:
    'writeFileSync writeFile appendFileSync appendFile createWriteStream write_text write_bytes writeTextFile file_put_contents truncateSync File.write Bun.write',
  remove: 'os.remove unlink unlinkSync File.delete',
  removeTree:
    'rmtree rmSync rm rmdirSync rm_rf rm_r remove_tree removeSync emptyDirSync rimraf rimrafSync rimraf.sync Deno.remove',
  copy: 'shutil.copy copy2 copyfile copytree copyFileSync copyFile cpSync',
  move: 'shutil.move os.rename os.replace renameSync',
  start:
    'system popen Popen execSync exec execFileSync execFile spawn spawnSync check_output check_call getoutput subprocess.run subprocess.call shell_exec passthru execa',
  fetch: 'fetch urlopen urlretrieve Request requests.get httpx.get axios.get https.get http.get',
  send: 'requests.post requests.put requests.patch httpx.post httpx.put axios.post axios.put https.request http.request',
  evaluate: 'eval Function runInThisContext',
  print: 'print pprint console.log console.error console.dir console.info stdout.write puts',
};

const ACTS = new Map(
  Object.entries(FUNCTIONS).flatMap(([act, names]) => list(names).map((name) => [name, act as Act])),
);
const PATH_METHODS = /^(read_text|read_bytes|write_text|write_bytes|unlink|open)$/;
const MODULES = /^(os|fs|io|codecs|File|promises|fsp)$/;

function actOf(name: string, language: Language): Act | undefined {
  const parts = name.split('.');
  if (language === 'python' && name === 'exec') return 'evaluate';
  return ACTS.get(parts.slice(-2).join('.')) ?? ACTS.get(parts.at(-1) ?? '');
}

/** Whether a stretch of code mentions the whole environment, or a credential in it. */
function environmentMarks(tokens: Token[], [start, end]: Span): number {
  let marks = 0;
  for (let at = start; at < Math.min(end, start + 200); at++) {
    const { kind, text } = tokens[at] as Token;
    const [, name] = (kind === 'name' &&
      /^(?:os\.environ|os\.getenv|process\.env)(?:\.(\w+))?$/.exec(text)) || [undefined, ''];
    const isIndexed = /^[[(]$/.test(tokens[at + 1]?.text ?? '');
    if (name === '') continue;
    if (
      name === undefined &&
      !isIndexed &&
      tokens[at - 1]?.text !== 'in' &&
      tokens[at - 2]?.text !== 'Object.keys'
    )
      marks |= Mark.environment | Mark.credential;
    else if (isCredentialName((isIndexed ? tokens[at + 2]?.text : name) ?? '')) marks |= Mark.credential;
  }
  return marks;
}

/**
 * Notes the plain, literal file, process and network calls in a program, and gives what it may print.
 * Data is not traced through variables: whatever the program reads, it is taken to print and to send.
 */
export function describeCode(call: Call, code: string, language: Language): Flow {
  const { analysis } = call;
  analysis.spend(code.length);
  const tokens = tokenize(code, language);
  const values = new Values(tokens, analysis.holes);
  const data: Flow[] = [];
  const requests: { url: string; sends: boolean; marks: number }[] = [];
  const seen = new Set<Act>();
  let printedMarks = 0;

  tokens.forEach(({ kind, text: name }, at) => {
    if (kind !== 'name') return;
    const next = tokens[at + 1];
    if (next?.text === '=' && tokens[at + 2]?.text !== '=')
      values.variables.set(name, values.of([at + 2, values.endOf(at + 2)]));
    const act = actOf(name, language);
    const isBare = next?.kind === 'string' && !name.includes('.');
    if (act === 'print') seen.add(act);
    if (!act || (next?.text !== '(' && !isBare)) return;
    analysis.spend(200);
    seen.add(act);
    const spans: Span[] = isBare ? [[at + 1, at + 2]] : values.itemsOf(at + 1);
    const whole: Span = [at, next?.partner ?? at];
    if (act === 'print') return void (printedMarks |= environmentMarks(tokens, whole));

    const args = spans.slice(0, 3).map((span) => values.of(span));
    const [owner = '', method = ''] = ['', ...name.split('.')].slice(-2);
    if (language === 'python' && PATH_METHODS.test(method) && !MODULES.test(owner)) {
      if (owner) args.unshift(values.variables.get(owner) ?? analysis.holes.add(owner));
      else if (tokens[at - 1]?.text === '.') args.unshift(values.of(values.receiverOf(at - 1)));
    }
    const [first = '', second = ''] = args;
    if (act === 'fetch' || act === 'send' || (act === 'read' && /^https?:/.test(first))) {
      const sends =
        act === 'send' ||
        tokens
          .slice(whole[0], Math.min(whole[1], at + 200))
          .some(({ text }) => /^(body|data|json|params)$/.test(text));
      requests.push({ url: first, sends, marks: environmentMarks(tokens, whole) & Mark.environment });
    } else if (act === 'write' || (act === 'open' && /^[rbt]?[wax+>]/.test(second) && second.length < 4))
      call.write(first);
    else if (act === 'read' || act === 'open') data.push(call.read(first));
    else if (act === 'remove' || act === 'removeTree')
      call.remove(first, { recursive: act === 'removeTree' });
    else if (act === 'copy' || act === 'move')
      call.start([act === 'copy' ? 'cp' : 'mv', '--', first, second]);
    else if (
      act === 'start' &&
      !startsWithHole(first) &&
      first !== '' &&
      (method !== 'exec' || !/^(\/|[a-z]*(re|rx|regexp?|pattern|db))$/i.test(owner))
    ) {
      const listed = spans
        .slice(0, 2)
        .flatMap((span, index) =>
          tokens[span[0]]?.text === '['
            ? values.itemsOf(span[0]).map((item) => values.of(item))
            : index === 0
              ? [first]
              : [],
        );
      if (!startsWithHole(listed[0] ?? ''))
        data.push(listed.length > 1 ? call.start(listed) : call.startScript(first));
      seen.add('print');
    }
  });

  const replies = requests.map(({ url, sends, marks }) =>
    analysis.connect(url, 'https', sends ? flowOf(data, undefined, marks) : undefined),
  );
  if (
    seen.has('evaluate') &&
    !call.runsUnseen(flowOf([...replies, call.input])) &&
    /b64decode|atob\(|['"]base64['"]/.test(code)
  )
    call.trait('runs-decoded');
  return seen.has('print') || call.has('--print')
    ? flowOf([...data, ...replies], undefined, printedMarks)
    : flowOf([]);
}
