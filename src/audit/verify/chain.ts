import { originOf, type Checkpoint, type Verifier } from '../checkpoint.js';
import { leafHash, MerkleTree, type Frontier } from '../merkle.js';
import { parseRecord, PRUNED_EVENT, type AuditRecord } from '../record.js';

const MAX_PROBLEMS = 50;

export interface VerifyOptions {
  /** Checkpoints that were kept elsewhere. */
  checkpoints?: Checkpoint[];
  /** The key that must have signed every checkpoint. */
  verifier?: Verifier;
  onProgress?(this: void, records: number): void;
}

export interface Verification {
  intact: boolean;
  /** The first 50. */
  problems: string[];
  logId?: string;
  records: number;
  /** Records up to here were removed by retention, which the log itself records. */
  prunedThrough: number;
  /** Records up to here agree with a checkpoint. */
  coveredThrough: number;
  lastSeq: number;
}

export const recordRange = (from: number, to: number) =>
  from === to ? `record ${from}` : `records ${from} to ${to}`;

const isHash = (value: unknown): value is string =>
  typeof value === 'string' && /^[A-Za-z\d+/]{43}=$/.test(value);

/** The frontier of the records before `first`, if this is the event that records their removal. */
export function prunedFrontier(record: AuditRecord | undefined, first: number): Frontier | undefined {
  const { through, subtrees } = record?.details ?? {};
  if (record?.event !== PRUNED_EVENT || through !== first - 1 || !Array.isArray(subtrees)) return undefined;
  return subtrees.every(isHash) ? { size: through, subtrees } : undefined;
}

/**
 * Checks records in the order that they are kept. The Merkle root says whether anything changed; `seq` and
 * `prev` say where.
 */
export class ChainCheck {
  readonly tree: MerkleTree;
  private readonly problems: string[] = [];
  private readonly awaited = new Map<number, { checkpoint: Checkpoint; name: string }[]>();
  private readonly prunedThrough: number;
  private coveredThrough = 0;
  private lastSeq: number;
  private lastLeaf?: string;
  private logId?: string;
  private recordsDiffer = false;
  /** The `seq` of the event that accounts for the pruned records. */
  private prunedBy = Infinity;

  constructor(
    private readonly options: VerifyOptions,
    pruned?: Frontier,
  ) {
    this.tree = new MerkleTree(pruned);
    this.lastSeq = this.prunedThrough = this.tree.size;
    for (const given of options.checkpoints ?? [])
      this.expect(given, `the given checkpoint at ${given.size}`);
  }

  get isIntact(): boolean {
    return this.problems.length === 0;
  }

  report(problem: string): void {
    if (this.problems.length < MAX_PROBLEMS) this.problems.push(problem);
  }

  /** Call it before the records that the checkpoint covers have all been added. */
  expect(checkpoint: Checkpoint, name: string): void {
    const { size } = checkpoint;
    if (this.options.verifier?.hasSigned(checkpoint) === false)
      this.report(`The signature on ${name} is not that of the key ${this.options.verifier.text}.`);
    if (size < this.tree.size)
      this.report(`Retention has removed records beyond ${name}, so it proves nothing. Use a newer one.`);
    else if (size === this.tree.size) this.compare(checkpoint, name);
    else this.awaited.set(size, [...(this.awaited.get(size) ?? []), { checkpoint, name }]);
  }

  add(body: string): AuditRecord | undefined {
    const record = parseRecord(body);
    const next = this.lastSeq + 1;
    if (!record) this.damage(`What stands in the place of record ${next} is not a record in UTF-8 JSON.`);
    else if (record.seq > next) this.damage(`Removed or moved: ${recordRange(next, record.seq - 1)}.`);
    else if (record.seq < next)
      this.damage(`Inserted or moved: a record ${record.seq} follows record ${this.lastSeq}.`);
    else if (this.lastLeaf && record.prev !== this.lastLeaf)
      this.damage(`Edited: record ${this.lastSeq} does not have the hash that record ${next} gives for it.`);

    const leaf = leafHash(body);
    this.tree.append(leaf);
    this.lastLeaf = record && record.seq >= next ? leaf : undefined;
    this.lastSeq = Math.max(this.lastSeq, record?.seq ?? next);
    if (typeof record?.logId === 'string') this.logId ??= record.logId;
    if (prunedFrontier(record, this.prunedThrough + 1)) this.prunedBy = Math.min(this.prunedBy, this.lastSeq);
    for (const { checkpoint, name } of this.awaited.get(this.tree.size) ?? []) this.compare(checkpoint, name);
    if (this.tree.size % 1024 === 0) this.options.onProgress?.(this.tree.size - this.prunedThrough);
    return record;
  }

  finish(): Verification {
    for (const { origin } of this.options.checkpoints ?? [])
      if (this.logId && origin !== originOf(this.logId))
        this.report(`The given checkpoint is of ${origin}, but this log is ${originOf(this.logId)}.`);
    const furthest = [...this.awaited.keys()].reduce((left, right) => Math.max(left, right), 0);
    if (furthest > this.lastSeq)
      this.report(
        `Cut short: ${this.awaited.get(furthest)?.[0]?.name} covers ${recordRange(this.lastSeq + 1, furthest)}, which the log lacks.`,
      );
    // Anyone can drop the oldest records and append an event that calls it retention.
    if (this.isIntact && this.prunedThrough > 0 && this.prunedBy > this.coveredThrough)
      this.report(
        `Removed: ${recordRange(1, this.prunedThrough)}. Record ${this.prunedBy} says that retention did it, but no ` +
          'checkpoint covers that record. Add a second --checkpoint, taken with the export.',
      );
    const { problems, logId, prunedThrough, coveredThrough, lastSeq } = this;
    const records = this.tree.size - prunedThrough;
    return { intact: this.isIntact, problems, logId, records, prunedThrough, coveredThrough, lastSeq };
  }

  private damage(problem: string): void {
    this.recordsDiffer = true;
    this.report(problem);
  }

  /** With every link whole, a root can differ only if the last record does, alone or at the end of a run. */
  private compare({ size, root }: Checkpoint, name: string): void {
    const from = Math.max(this.coveredThrough, this.prunedThrough) + 1;
    const others = from < size ? `, and perhaps those before it from ${from} on,` : '';
    if (root === this.tree.root()) this.coveredThrough = size;
    // Once one record differs, so does every later root.
    else if (!this.recordsDiffer)
      this.damage(`Edited or rewritten: record ${size}${others} is not what ${name} covers.`);
  }
}
