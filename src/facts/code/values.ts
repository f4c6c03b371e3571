import type { Analysis } from '../analysis.js';
import { NOTHING } from '../flow.js';
import { hasHole, type Holes } from '../holes.js';
import { setOf } from '../text.js';
import type { Token } from './tokens.js';

/** Tokens from `start` up to, not including, `end`. */
export type Span = [start: number, end: number];

/** How far into one expression we look. */
export const MAX_TOKENS = 200;
const HOME = /(^|\.)(home|homedir|HOME)$/;
const HERE = /(^|\.)(getcwd|cwd|pwd|__dirname)$/;
const TEMPORARY = /(^|\.)(mkdtemp|mkdtempSync|TemporaryDirectory|gettempdir|tmpdir|mktmpdir)$/;
const SEARCH = /(^|\.)([ir]?glob|globSync)$/;
/** Calls that leave a path as it is, or join its parts. */
const TRANSPARENT = setOf(
  'join resolve joinpath Path PurePath expanduser expandvars expand_path abspath realpath normpath str absolute glob iglob rglob globSync',
);

/** Works out the strings that simple expressions stand for. */
export class Values {
  readonly variables = new Map<string, string>();

  constructor(
    private readonly tokens: Token[],
    private readonly analysis: Analysis,
  ) {}

  private get holes(): Holes {
    return this.analysis.holes;
  }

  /** The end of the expression at `start`: the next comma, line end or unmatched bracket. */
  endOf(start: number): number {
    let at = start;
    for (let token; (token = this.tokens[at]) && at < start + MAX_TOKENS; at++) {
      if (token.kind !== 'sign') continue;
      if (',;\n)]}'.includes(token.text)) break;
      at = token.partner ?? at;
    }
    return at;
  }

  /** The comma-separated expressions inside the bracket at `open`. */
  itemsOf(open: number): Span[] {
    const spans: Span[] = [];
    const close = this.tokens[open]?.partner ?? open;
    for (let at = open + 1; at < close && spans.length < MAX_TOKENS;) {
      const end = this.endOf(at);
      if (end > at) spans.push([at, end]);
      at = end + 1;
    }
    return spans;
  }

  /** The expression before the dot at `dot`, as `Path('x')` in `Path('x').unlink()`. */
  receiverOf(dot: number): Span {
    let start = dot;
    while (start > dot - MAX_TOKENS) {
      start = this.tokens[start - 1]?.partner ?? start;
      if (this.tokens[start - 1]?.kind === 'name') start--;
      if (this.tokens[start - 1]?.text !== '.') break;
      start--;
    }
    return [start, dot];
  }

  /** What the loop variable `name` stands for: one of a list's items, or a match of a pattern. Otherwise a hole. */
  elementOf(start: number, name: string): string {
    const words = this.tokens.slice(start, Math.min(this.endOf(start), start + MAX_TOKENS));
    const stop = words.findIndex(({ kind, text }) => kind !== 'string' && /^(:|if|for)$/.test(text));
    const source = stop < 0 ? words : words.slice(0, stop);
    const [first] = source;
    const end = start + source.length;
    if (first?.partner === end - 1) {
      const items = this.itemsOf(start).map((item) => this.of(item));
      const isKnown = items.length > 0 && !items.some(hasHole);
      return this.holes.add(name, NOTHING, isKnown ? items : undefined);
    }
    const search = source.find(({ kind, text }) => kind === 'name' && SEARCH.test(text));
    if (!search || source.length === MAX_TOKENS) return this.holes.add(name);
    // In `root.glob('*.log')` the directory is part of the function's name.
    const [, owner = '', method] = /^(?:(.*)\.)?(\w+)$/.exec(search.text) ?? [];
    const directory = /^(glob|fs|)$/.test(owner) ? '' : `${this.#name(owner) ?? this.holes.add(owner)}/`;
    const depth = directory && method === 'rglob' ? '**/' : '';
    // The loop's body may pick among the files, so a bare `*` is some name and not all of them.
    return (directory + depth + this.of([start, end])).replace(/(?<=^|\/)(\*\*\/)?\*$/, () =>
      this.holes.add(name),
    );
  }

  /** Literals, variables and the home directory, concatenated or joined as a path. Anything else is a hole. */
  of([start, end]: Span): string {
    let text = '';
    let glue = '';
    const add = (part: string) => {
      text =
        text === '' || (glue === '/' && /^[/~]/.test(part) && part.length > 1 && text !== '~')
          ? part
          : text + glue + part;
    };
    for (let at = start; at < Math.min(end, start + MAX_TOKENS); at++) {
      const { kind, text: word } = this.tokens[at] as Token;
      const next = this.tokens[at + 1];
      const method = word.slice(word.lastIndexOf('.') + 1);
      if (kind === 'string')
        add(
          word.replace(
            /\$\{([^}]{0,80})\}/g,
            (all, name: string) => this.#name(name.replace('()', '')) ?? this.holes.add(all),
          ),
        );
      else if (kind === 'sign') glue = word === '+' ? '' : word === '/' || word === ',' ? '/' : glue;
      else if (word === 'require' || word === '__import__') at = next?.partner ?? at;
      else if (/environ|getenv|^ENV$|process\.env$/.test(word) && next?.partner !== undefined) {
        add(this.tokens[at + 2]?.text === 'HOME' ? '~' : this.holes.add(word));
        at = next.partner;
      } else if (next?.text === '=') at++;
      else if (!TRANSPARENT.has(method) || next?.text !== '(') {
        add(this.#name(word) ?? this.holes.add(word));
        if (next?.text === '(') at = next.partner ?? at;
      } else if (method === 'rglob') glue = '/**/';
      else if (method === 'glob' || method === 'joinpath') glue = '/';
    }
    this.analysis.spend(text.length);
    return text.slice(0, 65_536);
  }

  #name(name: string): string | undefined {
    if (this.variables.has(name)) return this.variables.get(name);
    if (HOME.test(name)) return '~';
    return HERE.test(name) ? '.' : TEMPORARY.test(name) ? '/tmp/tmp.XXXXXX' : undefined;
  }
}
