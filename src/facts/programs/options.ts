import { list, splitOnce } from '../text.js';

/** How a program reads its command line. */
export interface Syntax {
  /**
   * Options as `r|R|recursive` or, if one takes a value, `t|target-directory=`. The last name is the normal one.
   * `p|password?` takes a value only within the same word.
   */
  options?: string;
  /** `gnu` accepts abbreviated long options. In `go`, one dash starts a long option too. */
  style?: 'gnu' | 'go';
  /** Options end at this operand, counted from 1: what follows is another command. */
  stopsAt?: number;
}

export interface Arguments {
  /** Each option by its normal name, dashes included, with its values. */
  options: Map<string, string[]>;
  operands: string[];
  /** How many operands came before `--`. */
  beforeDashes?: number;
}

type Table = Map<string, { name: string; takesValue: boolean; mayTakeValue: boolean }>;

const tables = new Map<string, Table>();

function tableOf(options: string): Table {
  let table = tables.get(options);
  if (table) return table;
  tables.set(options, (table = new Map()));
  for (const entry of list(options)) {
    const names = entry
      .replace(/[=?]/, '')
      .split('|')
      .map((name) => (name.length > 1 ? `--${name}` : `-${name}`));
    const option = {
      name: names.at(-1) ?? '',
      takesValue: entry.endsWith('='),
      mayTakeValue: entry.endsWith('?'),
    };
    for (const name of names) table.set(name, option);
  }
  return table;
}

function abbreviated(table: Table, start: string) {
  const [match, ...others] = [...table]
    .filter(([name]) => name.startsWith(start))
    .map(([, option]) => option);
  return others.every((other) => other === match) ? match : undefined;
}

/** The options of a program that has no table are kept as written, since `-name` may or may not be a bundle. */
export function parseArguments(args: readonly string[], { options, style, stopsAt }: Syntax): Arguments {
  const table = tableOf(options ?? '');
  const parsed: Arguments = { options: new Map(), operands: [] };
  const add = (name: string, value?: string) => {
    const values = parsed.options.get(name) ?? [];
    if (value !== undefined) values.push(value);
    parsed.options.set(name, values);
  };
  let ended = false;
  for (let at = 0; at < args.length; at++) {
    const word = args[at] ?? '';
    if (ended || word[0] !== '-' || word === '-') {
      if (parsed.operands.push(word) === stopsAt) ended = true;
    } else if (word === '--') {
      ended = true;
      parsed.beforeDashes = parsed.operands.length;
    } else if (word[1] === '-' || style === 'go' || options === undefined) {
      const [written, value] = splitOnce(word, '=');
      const name = style === 'go' && written[1] !== '-' && written.length > 2 ? `-${written}` : written;
      const option = table.get(name) ?? (style === 'gnu' ? abbreviated(table, name) : undefined);
      add(option?.name ?? name, value ?? (option?.takesValue ? args[++at] : undefined));
    } else {
      for (let letter = 1; letter < word.length; letter++) {
        const option = table.get(`-${word[letter]}`);
        if (option?.takesValue || (option?.mayTakeValue && letter + 1 < word.length)) {
          add(option.name, word.slice(letter + 1).replace(/^=(?=.)/, '') || args[++at]);
          break;
        }
        add(option?.name ?? `-${word[letter]}`);
      }
    }
  }
  return parsed;
}
