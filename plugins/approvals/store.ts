import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { StateDirectory } from '../../src/state/directory.js';
import { approvalSchema } from './schema.js';

const FOLDER = 'approvals';

const entrySchema = z.object({
  v: z.literal(1),
  digest: z.string(),
  session: z.string(),
  approval: approvalSchema,
});
export type Entry = z.infer<typeof entrySchema>;

/**
 * One file an approval. Writes are synchronous: they come at a person's pace, and a grant that is spent on disk in
 * the same turn in which it was found cannot be spent twice, by a race or by a crash.
 */
export class ApprovalStore {
  readonly #entries = new Map<string, Entry>();

  constructor(
    private readonly state: StateDirectory,
    onUnreadable: (file: string) => void,
  ) {
    mkdirSync(state.file(FOLDER), { recursive: true, mode: 0o700 });
    const entries = readdirSync(state.file(FOLDER))
      .filter((name) => name.endsWith('.json'))
      .flatMap((name) => {
        try {
          return entrySchema.parse(JSON.parse(state.read(join(FOLDER, name)) ?? ''));
        } catch {
          // Leaving it out grants nothing: the call only has to ask again.
          onUnreadable(state.file(join(FOLDER, name)));
          return [];
        }
      });
    entries.sort((a, b) => a.approval.requestedAt.localeCompare(b.approval.requestedAt));
    for (const entry of entries) this.#entries.set(entry.approval.id, entry);
  }

  /** Oldest first. */
  all(): Entry[] {
    return [...this.#entries.values()];
  }

  get(id: string): Entry | undefined {
    return this.#entries.get(id);
  }

  save(entry: Entry): void {
    this.state.write(fileOf(entry), JSON.stringify(entry));
    this.#entries.set(entry.approval.id, entry);
  }

  remove(entry: Entry): void {
    this.state.remove(fileOf(entry));
    this.#entries.delete(entry.approval.id);
  }
}

const fileOf = ({ approval }: Entry) => join(FOLDER, `${approval.id}.json`);
