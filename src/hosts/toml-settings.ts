import { existsSync, lstatSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { parse, patch } from '@decimalturn/toml-patch';
import { readTextFile } from '../config/text-file.js';
import { messageOf } from '../errors.js';
import { outermostSole, unusableSettings, valueAt } from './setting-path.js';

type Table = Record<string, unknown>;

/** A TOML settings file. Edits leave the user's other settings and comments alone. */
export class TomlSettings {
  #text: string;
  #values: Table;

  constructor(readonly path: string) {
    this.#text = existsSync(path) ? readTextFile(path) : '';
    this.#values = this.#parse(this.#text);
  }

  /** The new content, or `undefined` when nothing is left in a file that need not stay. */
  get content(): string | undefined {
    const isLink = lstatSync(this.path, { throwIfNoEntry: false })?.isSymbolicLink();
    return this.#text.trim() || isLink ? this.#text : undefined;
  }

  get(path: string[]): unknown {
    return valueAt(this.#values, path);
  }

  /** `undefined` removes the setting, with the tables around it that held nothing else. */
  set(path: string[], value: unknown): void {
    if (isSame(this.get(path), value)) return;
    const wanted = this.#parse(this.#text);
    const keys = value === undefined ? outermostSole(wanted, path) : path;
    const last = keys.at(-1) as string;
    // A patch can go wrong, and so can a new section below an inline table. Only a text that reads back right counts.
    for (const edit of [() => this.#withSection(path, value), () => patch(this.#text, wanted)]) {
      try {
        const table = keys.slice(0, -1).reduce((outer, key) => (outer[key] ??= {}) as Table, wanted);
        if (value === undefined) delete table[last];
        else table[last] = value;
        const text = edit();
        const values = parse(text) as Table;
        if (!isSame(values, wanted)) continue;
        [this.#text, this.#values] = [text, values];
        return;
      } catch {
        // The next way may work.
      }
    }
    throw unusableSettings(this.path, `: ${path.join('.')} cannot be changed in the form that it has there`);
  }

  /** Adds a table as a section at the end, or takes away one that was added so. That touches no other line. */
  #withSection(path: string[], value: unknown): string {
    const eol = this.#text.includes('\r\n') ? '\r\n' : '\n';
    const header = path
      .slice(0, -1)
      .map((key) => (/^[\w-]+$/.test(key) ? key : JSON.stringify(key)))
      .join('.');
    const section = (shown: unknown) => `[${header}]${eol}${path.at(-1)} = ${JSON.stringify(shown)}${eol}`;
    if (value !== undefined) return `${this.#text}${this.#text && eol}${section(value)}`;
    const added = section(this.get(path));
    return this.#text.replace(this.#text.includes(eol + added) ? eol + added : added, '');
  }

  #parse(text: string): Table {
    try {
      return parse(text) as Table;
    } catch (error) {
      // The message's first line has the place. The rest quotes the file, which may hold a secret.
      throw unusableSettings(
        this.path,
        `: not valid TOML ${/\(\d+, \d+\)/.exec(messageOf(error))?.[0] ?? ''}`.trimEnd(),
      );
    }
  }
}

/** Cloning gives parsed tables the prototype that literal objects have. */
const isSame = (a: unknown, b: unknown) => isDeepStrictEqual(structuredClone(a), structuredClone(b));
