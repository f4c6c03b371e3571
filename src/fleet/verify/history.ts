import { parseCheckpoint, Verifier, type Checkpoint } from '../../audit/checkpoint.js';
import { MerkleTree, type Frontier } from '../../audit/merkle.js';
import { recordRange } from '../../audit/verify/chain.js';
import type { EvidenceLog } from '../hub/evidence.js';

/** All that verification keeps of a record. */
export interface Link {
  seq: number;
  leaf: string;
  prev?: string;
  /** What retention removed, if this is the event that says so. */
  pruned?: Frontier;
}

type Branch = EvidenceLog['branches'][number];

/** Recomputes one history of a log, and holds it against the checkpoint that its machine signed. */
export class HistoryCheck {
  /** Records from `provenFrom` to `provenThrough` agree with the checkpoint. */
  provenFrom = 1;
  provenThrough = 0;
  readonly checkpoint?: Checkpoint;
  #tree = new MerkleTree();
  #last?: Link;
  /** The tree cannot go on over removed records until the event that has their frontier comes. */
  #hole?: { from: number; through: number; leaves: string[] };
  #differs = false;
  readonly #withheld: Map<number, string>;

  constructor(
    private readonly branch: Branch,
    private readonly key: string | undefined,
    private readonly report: (problem: string) => void,
  ) {
    this.#withheld = new Map(branch.withheld?.map(({ seq, leaf }) => [seq, leaf]));
    this.checkpoint = this.#signed(branch.checkpoint);
    if (branch.checkpoint && !this.checkpoint) report("Its checkpoint is not signed with the machine's key.");
  }

  add(link: Link): void {
    this.#addWithheld(link.seq);
    const lastSeq = this.#last?.seq ?? 0;
    // Beyond the checkpoint of a log that arrived broken, the hub keeps what it was sent. An alert says so.
    if (this.branch.damaged && link.seq > (this.checkpoint?.size ?? 0)) return;
    if (link.seq <= lastSeq || link.seq > this.branch.held)
      return this.#damage(`Inserted or moved: a record ${link.seq} follows record ${lastSeq}.`);
    if (link.seq > lastSeq + 1)
      this.#hole = { from: this.#hole?.from ?? lastSeq + 1, through: link.seq - 1, leaves: [] };
    else if (this.#last && link.prev !== this.#last.leaf)
      this.#damage(`Edited: record ${lastSeq} does not have the hash that record ${link.seq} gives for it.`);
    this.#follow(link);
  }

  /** With `isWhole`, the history has to reach the last record that the hub accepted. */
  finish(isWhole: boolean): void {
    this.#addWithheld(Infinity);
    const lastSeq = this.#last?.seq ?? 0;
    const { held, lastLeaf, damaged } = this.branch;
    const size = this.checkpoint?.size ?? 0;
    const end = isWhole && !damaged && lastLeaf ? Math.max(held, size) : size;
    // The event that accounts for removed records can still be on its way, but then so is their checkpoint.
    if (this.#hole && (this.#hole.from <= size || !this.key))
      this.#damage(`Removed: ${recordRange(this.#hole.from, this.#hole.through)}.`);
    if (lastSeq < end) this.#damage(`Removed: ${recordRange(lastSeq + 1, end)}.`);
    else if (end === held && lastLeaf && !this.#differs && this.#last?.leaf !== lastLeaf)
      this.#damage(`Edited: record ${held} is not the one that the hub accepted.`);
    // Or else dropping the checkpoint would pass any edit off as a shipment under way.
    if (
      isWhole &&
      this.key &&
      !damaged &&
      held > size &&
      (this.#signed(this.branch.awaited)?.size ?? 0) <= held
    )
      this.#damage(`The checkpoint that came with ${recordRange(size + 1, held)} is gone.`);
  }

  #signed(note = ''): Checkpoint | undefined {
    const checkpoint = parseCheckpoint(note);
    return checkpoint && this.key && Verifier.parse(this.key).hasSigned(checkpoint) ? checkpoint : undefined;
  }

  #addWithheld(before: number): void {
    for (let seq, leaf; (seq = (this.#last?.seq ?? 0) + 1) < before && (leaf = this.#withheld.get(seq));)
      this.#follow({ seq, leaf });
  }

  #follow(link: Link): void {
    this.#last = link;
    if (!this.#hole) return this.#append(link.leaf);
    this.#hole.leaves.push(link.leaf);
    if (link.pruned?.size !== this.#hole.through) return;
    const { leaves, through } = this.#hole;
    this.#hole = undefined;
    this.#tree = new MerkleTree(link.pruned);
    if (this.provenThrough === 0) this.provenFrom = through + 1;
    for (const leaf of leaves) this.#append(leaf);
  }

  #append(leaf: string): void {
    this.#tree.append(leaf);
    if (this.#tree.size !== this.checkpoint?.size) return;
    if (this.#tree.root() === this.checkpoint.root) this.provenThrough = this.checkpoint.size;
    else if (!this.#differs)
      this.#damage(
        `Edited or rewritten: the first ${this.#tree.size} records do not have the root that the machine signed.`,
      );
  }

  #damage(problem: string): void {
    this.#differs = true;
    this.report(problem);
  }
}
