import type { Token } from './tokens.js';

const MAX_IMPORTED = 60;

/** The other names that a program gives to modules and to their functions. */
export class Aliases {
  readonly #names = new Map<string, string>();

  constructor(private readonly tokens: Token[]) {}

  /** The name as the module itself spells it: `s.run` is `subprocess.run` after `import subprocess as s`. */
  resolve(name: string): string {
    return this.#names.size === 0 ? name : name.replace(/^[^.]+/, (first) => this.#names.get(first) ?? first);
  }

  /** Notes the import, if any, of which the name at `at` is the keyword. */
  visit(name: string, at: number): void {
    const text = (offset: number) => this.tokens[at + offset]?.text ?? '';
    const module = (offset: number) => text(offset).replace('node:', '');
    if (name === 'as' && text(-1) === '*') this.#names.set(text(1), module(3));
    else if (name === 'as' && this.tokens[at - 1]?.kind === 'name')
      this.#names.set(text(1), this.resolve(text(-1)));
    else if (name === 'import' && text(2) === 'from' && this.tokens[at + 3]?.kind === 'string')
      this.#names.set(text(1), module(3));
    else if (name === 'import' && text(-2) === 'from') {
      for (let next = 1; next < MAX_IMPORTED && !/^[;\n]?$/.test(text(next)); next++)
        if (this.tokens[at + next]?.kind === 'name') this.#names.set(text(next), `${text(-1)}.${text(next)}`);
    } else if (name === 'require' && text(-1) === '=' && text(4) !== '.') {
      if (text(-2) !== '}') this.#names.set(text(-2), module(2));
      else
        for (let back = -3; back > -MAX_IMPORTED && text(back) !== '{'; back--)
          if (text(back) === ':') this.#names.set(text(back + 1), text(back - 1));
    }
  }
}
