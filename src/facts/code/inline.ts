import { flowOf, Mark, type Flow } from '../flow.js';
import { startsWithHole } from '../holes.js';
import type { Call } from '../programs/call.js';
import { sqlStatements } from '../sql.js';
import { isCredentialName, list } from '../text.js';
import { Aliases } from './aliases.js';
import { destroysInCloud } from './cloud.js';
import { tokenize, type Language, type Token } from './tokens.js';
import { MAX_TOKENS, Values, type Span } from './values.js';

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
  changeDirectory: 'chdir',
  signal: 'os.kill os.killpg process.kill',
  query: 'execute executescript query',
  evaluate: 'eval Function runInThisContext',
  print: 'print pprint console.log console.error console.dir console.info stdout.write puts echo say',
};

const ACTS = new Map(
  Object.entries(FUNCTIONS).flatMap(([act, names]) => list(names).map((name) => [name, act as Act])),
);
const PATH_METHODS = /^(read_text|read_bytes|write_text|write_bytes|unlink|open)$/;
const ENVIRONMENT = /^(?:os\.environ|os\.getenv|process\.env)(?:\.(\w+))?$/;
const DECODES = /b64decode|atob\(|['"]base64['"]/;
const MODULES = /^(os|fs|io|codecs|File|promises|fsp)$/;

function actOf(name: string, language: Language): Act | undefined {
  const parts = name.split('.');
  if (language === 'python' && name === 'exec') return 'evaluate';
  return ACTS.get(parts.slice(-2).join('.')) ?? ACTS.get(parts.at(-1) ?? '');
}

/** Whether a stretch of code gives the whole environment, or the value of a credential in it. */
function environmentMarks(tokens: Token[], [start, end]: Span): number {
  const textAt = (at: number) => tokens[at]?.text ?? '';
  let marks = 0;
  for (let at = start; at < end; at++) {
    const match = tokens[at]?.kind === 'name' && ENVIRONMENT.exec(textAt(at));
    const isOnlyTested =
      /^(!|in)$/.test(textAt(at - 1)) || /^(bool|len|list|sorted|Boolean|Object\.keys)$/.test(textAt(at - 2));
    if (!match || isOnlyTested || textAt(at + 1) === '?') continue;
    const name = /^[[(]$/.test(textAt(at + 1)) ? textAt(at + 2) : match[1];
    if (name === undefined) marks |= Mark.environment | Mark.credential;
    else if (isCredentialName(name)) marks |= Mark.credential;
  }
  return marks;
}

/** One program's plain, literal calls. Data is not traced through variables: what it reads, it may print or send. */
class Reading {
  readonly #values: Values;
  readonly #aliases: Aliases;
  readonly #data: Flow[] = [];
  readonly #requests: { url: string; sends: boolean; marks: number }[] = [];
  readonly #seen = new Set<Act>();
  readonly #statements = new Set<string>();
  #printedMarks = 0;

  constructor(
    private readonly call: Call,
    private readonly tokens: Token[],
    private readonly language: Language,
  ) {
    this.#values = new Values(tokens, call.analysis);
    this.#aliases = new Aliases(tokens);
  }

  visit(name: string, at: number): void {
    const [values, next] = [this.#values, this.tokens[at + 1]];
    if (next?.text === '=' && this.tokens[at + 2]?.text !== '=')
      values.variables.set(name, values.of([at + 2, values.endOf(at + 2)]));
    this.#aliases.visit(name, at);
    if (name === 'for') this.#enterLoop(at);
    const act = actOf(this.#aliases.resolve(name), this.language);
    if (act === 'print' || (act === 'evaluate' && next?.text === ')')) this.#seen.add(act);
    // Ruby and Perl need no brackets.
    const isBare = next?.kind === 'string' && !name.includes('.');
    if (!act || (next?.text !== '(' && !isBare)) return;
    this.call.analysis.spend(MAX_TOKENS);
    this.#seen.add(act);
    // A comprehension names its variable after the call that uses it.
    const after = (next?.partner ?? at) + 1;
    if (this.language === 'python' && this.tokens[after]?.text === 'for') this.#enterLoop(after);
    this.#act(act, at, isBare ? [[at + 1, at + 2]] : values.itemsOf(at + 1));
  }

  /** Backquotes start a shell in Ruby, Perl and PHP, and in JavaScript when they are tagged with `$`. */
  visitBackquoted(at: number): void {
    const startsShell =
      this.language === 'javascript'
        ? /(^|\.)\$$/.test(this.tokens[at - 1]?.text ?? '')
        : /^(ruby|perl|php)/.test(this.call.fact.program) &&
          /^[\n;=({]?$|^(puts|print|echo)$/.test(this.tokens[at - 1]?.text ?? '');
    if (startsShell) this.#act('start', at, [[at, at + 1]]);
  }

  /** Gives the variable of `for name in …` or `for (const name of …)` what it runs through. */
  #enterLoop(at: number): void {
    const isPython = this.language === 'python';
    const nameAt = at + (isPython ? 1 : 3);
    const [name, keyword] = this.tokens.slice(nameAt, nameAt + 2);
    if (name?.kind !== 'name' || keyword?.text !== (isPython ? 'in' : 'of')) return;
    const value = this.#values.elementOf(nameAt + 2, name.text);
    this.call.analysis.spend(MAX_TOKENS + value.length);
    this.#values.variables.set(name.text, value);
  }

  #act(act: Act, at: number, spans: Span[]): void {
    const { call, tokens } = this;
    const whole: Span = [at, Math.min(spans.at(-1)?.[1] ?? at, at + MAX_TOKENS)];
    if (act === 'print') this.#print(whole);
    if (act === 'print' || act === 'evaluate') return;
    const [first = '', second = ''] = [
      ...this.#pathBefore(at),
      ...spans.slice(0, 2).map((span) => this.#values.of(span)),
    ];
    if (act === 'fetch' || act === 'send' || (act === 'read' && /^https?:/.test(first))) {
      const sends =
        act === 'send' ||
        tokens.slice(...whole).some(({ text }) => /^(body|data|json|params|open)$/.test(text));
      this.#requests.push({ url: first, sends, marks: environmentMarks(tokens, whole) & Mark.environment });
    } else if (act === 'write' || (act === 'open' && /^[rbt]?[wax+>][bt+>]{0,2}$/.test(second)))
      call.write(first);
    else if (act === 'read' || act === 'open') this.#data.push(call.read(first));
    else if (act === 'remove' || act === 'removeTree')
      call.remove(first, { recursive: act === 'removeTree' });
    else if (act === 'copy' || act === 'move')
      call.start([act === 'copy' ? 'cp' : 'mv', '--', first, second]);
    else if (act === 'changeDirectory') call.moveTo(first);
    else if (act === 'signal')
      call.start([
        'kill',
        '--',
        tokens
          .slice(...(spans[0] ?? whole))
          .map(({ text }) => text)
          .join(''),
      ]);
    else if (act === 'query') for (const kind of sqlStatements(first)) this.#statements.add(kind);
    else if (!this.#isOtherExec(at)) this.#start(spans, first, whole);
  }

  #print(span: Span): void {
    this.#printedMarks |= environmentMarks(this.tokens, span);
    const loadsDotenv = ({ text }: Token) => /^(dotenv\.config|(dotenv\.)?dotenv_values|config)$/.test(text);
    const printed = this.tokens.slice(...span);
    if (printed.some(({ text }) => text.startsWith('dotenv')) && printed.some(loadsDotenv))
      this.#data.push(this.call.read('.env'));
  }

  /** The path that a method of `pathlib` is called on. */
  #pathBefore(at: number): string[] {
    const [owner = '', method = ''] = ['', ...(this.tokens[at]?.text.split('.') ?? [])].slice(-2);
    if (this.language !== 'python' || !PATH_METHODS.test(method) || MODULES.test(owner)) return [];
    if (owner) return [this.#values.variables.get(owner) ?? this.call.analysis.holes.add(owner)];
    return this.tokens[at - 1]?.text === '.' ? [this.#values.of(this.#values.receiverOf(at - 1))] : [];
  }

  /** Regular expressions and databases have an `exec` too. */
  #isOtherExec(at: number): boolean {
    const name = this.#aliases.resolve(this.tokens[at]?.text ?? '');
    if (name === 'exec')
      return this.tokens[at - 1]?.text === '.' && !this.tokens[at - 3]?.text.endsWith('child_process');
    return name.endsWith('.exec') && !/^(cp|child\w*|shell\w*)\./.test(name);
  }

  #start(spans: Span[], first: string, whole: Span): void {
    const words = spans.slice(0, 2).flatMap(([start], index) => {
      if (this.tokens[start]?.text === '[')
        return this.#values.itemsOf(start).map((item) => this.#values.of(item));
      return index === 0 ? [first] : [];
    });
    if (!words[0] || startsWithHole(words[0])) return;
    const { call } = this;
    const scope = call.scope.child();
    const named = this.tokens.slice(...whole).findIndex(({ text }) => text === 'cwd');
    const at = whole[0] + named + 2;
    if (named >= 0 && /^[:=]$/.test(this.tokens[at - 1]?.text ?? ''))
      scope.cwd = call.analysis.pathOf(this.#values.of([at, this.#values.endOf(at)]), scope);
    this.#data.push(words.length > 1 ? call.start(words, scope) : call.startScript(first, scope));
    this.#seen.add('print');
  }

  /** Makes the program's requests, now that all it reads is known, and gives what it prints. */
  finish(code: string): Flow {
    const { call } = this;
    if (call.has('--print')) this.#print([0, MAX_TOKENS]);
    // A script that was saved first is a test or a migration more often than a change to live data.
    if (this.#statements.size > 0 && call.has('--eval') && !code.includes(':memory:'))
      call.fact.statements = [...this.#statements];
    const data = flowOf(this.#data);
    const replies = this.#requests.map(({ url, sends, marks }) =>
      call.analysis.connect(url, 'https', sends ? flowOf([data], undefined, marks) : undefined),
    );
    if (this.#seen.has('evaluate'))
      call.runsUnseen(flowOf([...replies, call.input], undefined, DECODES.test(code) ? Mark.decoded : 0));
    const prints = this.#seen.has('print') || call.has('--print', '-i');
    return prints ? flowOf([data, ...replies], undefined, this.#printedMarks) : flowOf([]);
  }
}

/** Notes the file, process and network calls in a program, and gives what it may print. */
export function describeCode(call: Call, code: string, language: Language): Flow {
  call.analysis.spend(code.length);
  const tokens = tokenize(code, language);
  if (destroysInCloud(code, tokens)) {
    call.fact.family = 'cloud';
    call.trait('destroys');
  }
  const reading = new Reading(call, tokens, language);
  tokens.forEach(({ kind, text, quote }, at) => {
    if (kind === 'name') reading.visit(text, at);
    else if (quote === '`') reading.visitBackquoted(at);
  });
  return reading.finish(code);
}
