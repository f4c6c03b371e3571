import { existsSync } from 'node:fs';
import { isMap, isSeq, parseDocument, type Document, type YAMLSeq } from 'yaml';
import { readTextFile } from '../../config/text-file.js';
import { HookgateError } from '../../errors.js';

export const ROW_ID = 'hookgate';

const isOurs = (node: unknown) => isMap(node) && node.get('id') === ROW_ID;

function insertedBy(patch: unknown): unknown[] {
  const rows = isMap(patch) ? patch.get('insert') : undefined;
  return isSeq(rows) ? rows.items : [];
}

/** A `cordis.patch.yml`: a list of patches, each of which inserts rows or overrides one. Comments and `!!js` are kept. */
export class PatchFile {
  readonly #text: string | undefined;
  readonly #document: Document;
  readonly #patches: YAMLSeq;

  constructor(readonly path: string) {
    this.#text = existsSync(path) ? readTextFile(path) : undefined;
    this.#document = parseDocument((this.#text ?? '').replaceAll('\r\n', '\n'));
    const patches = (this.#document.contents ??= this.#document.createNode([]));
    const [error] = this.#document.errors;
    if (error || !isSeq(patches)) {
      const problem = error?.message ?? 'it must be a list of patches';
      throw new HookgateError('invalid_config', `${path} cannot be read, and was left alone: ${problem}`);
    }
    this.#patches = patches;
  }

  /** Our row as dsh composes it, with the overrides that follow it. */
  row(): Record<string, unknown> | undefined {
    const entries = this.#patches.items.flatMap((patch) => [patch, ...insertedBy(patch)]);
    const inserted = this.#inserted();
    if (!inserted) return undefined;
    const own = entries.slice(entries.indexOf(inserted)).filter(isMap).filter(isOurs);
    return Object.assign({}, ...own.map((entry) => entry.toJSON() as object)) as Record<string, unknown>;
  }

  /** The text with our row naming `plugin`, and switched on. Its `config` stays. */
  withRow(plugin: string): string | undefined {
    const row = this.row();
    if (row?.name === plugin && !row.disabled) return this.#text;
    const inserted = this.#inserted();
    if (inserted) {
      inserted.set('name', plugin);
      for (const entry of [inserted, ...this.#patches.items.filter(isMap).filter(isOurs)])
        entry.delete('disabled');
    } else {
      if (this.#patches.items.length === 0) this.#patches.flow = false;
      this.#patches.add(this.#document.createNode({ insert: [{ id: ROW_ID, name: plugin }] }));
    }
    return this.#print();
  }

  /** The text without our row, or `undefined` if nothing else is in the file. */
  withoutRow(): string | undefined {
    if (!this.#inserted()) return this.#text;
    const patches = this.#patches;
    const comments: string[] = [];
    patches.items = patches.items.filter((patch) => {
      if (!isMap(patch)) return true;
      const rows = patch.get('insert');
      const holdsOurs = isSeq(rows) && rows.items.some(isOurs);
      if (holdsOurs) rows.items = rows.items.filter((row) => !isOurs(row));
      const stays = holdsOurs ? rows.items.length > 0 : !isOurs(patch);
      if (!stays && patch.commentBefore) comments.push(patch.commentBefore);
      return stays;
    });
    if (comments.length > 0) patches.comment = [...comments, patches.comment ?? []].flat().join('\n');
    const text = this.#print();
    return text.trim() === '[]' ? undefined : text;
  }

  #inserted() {
    return this.#patches.items.flatMap(insertedBy).filter(isMap).find(isOurs);
  }

  #print(): string {
    const text = this.#document.toString({ lineWidth: 0, flowCollectionPadding: false });
    return this.#text?.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text;
  }
}
