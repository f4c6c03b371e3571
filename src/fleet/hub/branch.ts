import { MerkleTree, type Frontier } from '../../audit/merkle.js';
import type { Arrival } from './arrival.js';

export const ALERT_KINDS = ['rewritten', 'cut-short', 'forked', 'replaced', 'gap'] as const;
export type AlertKind = (typeof ALERT_KINDS)[number];

const MAX_AWAITED = 16;
/** A branch is read and written with each shipment, while all others wait. */
const MAX_WITHHELD = 1000;

interface Claim {
  size: number;
  root: string;
  note: string;
}

/** One history of a log, as far as the hub has followed it. An honest log has only one. */
export interface Branch {
  tree: Frontier;
  /** The `seq` of the last record. */
  held: number;
  lastLeaf?: string;
  /** The largest size that the machine has signed, and when it last sent a checkpoint. */
  claimed: number;
  sentAt: number;
  /** Checkpoints whose records have yet to arrive. */
  awaited: Claim[];
  /** The newest checkpoint that the records agree with. */
  verified?: Claim;
  /** The hashes of records that were too large to ship, without which no root could be computed again. */
  withheld?: { seq: number; leaf: string }[];
  /** It has reached a checkpoint. */
  settled?: true;
  /** The machine's own copy is broken, so no later root can agree. Links between records are still checked. */
  damaged?: true;
}

export const newBranch = (): Branch => ({
  tree: { size: 0, subtrees: [] },
  held: 0,
  claimed: 0,
  sentAt: 0,
  awaited: [],
});

export interface Progress {
  /** Absent when the shipment is of another history, which needs a branch of its own. */
  branch?: Branch;
  problems: Map<AlertKind, string>;
}

/** Checks a shipment against all that its machine said before. `stored` has the hub's copies of its records. */
export function follow(before: Branch, arrival: Arrival, stored: ReadonlySet<string>): Progress {
  const { checkpoint, after, pruned, sentAt } = arrival;
  const problems = new Map<AlertKind, string>();
  const report = (kind: AlertKind, message: string) => problems.set(kind, problems.get(kind) ?? message);

  // A request that was overtaken by its own retry has an old checkpoint, and that is no fault.
  if (checkpoint.size < before.claimed && (sentAt > before.sentAt || after > checkpoint.size)) {
    report('cut-short', `The log had ${before.claimed} records, and now has ${checkpoint.size}.`);
    return { problems };
  }

  let tree = new MerkleTree(before.tree);
  const branch: Branch = {
    ...before,
    claimed: Math.max(before.claimed, checkpoint.size),
    sentAt: Math.max(before.sentAt, sentAt),
    awaited: [
      ...before.awaited.filter(({ note }) => note !== checkpoint.note).slice(0, MAX_AWAITED - 1),
      checkpoint,
    ],
  };
  let contradicts = false;
  const damage = (message: string) => {
    report('rewritten', message);
    branch.damaged = true;
  };
  const contradiction = (message: string) => {
    damage(message);
    contradicts = true;
  };
  const meetCheckpoints = () => {
    for (const claim of branch.awaited) {
      if (claim.size !== branch.held || claim.size === 0) continue;
      branch.settled = true;
      if (branch.damaged) continue;
      if (claim.root === tree.root()) branch.verified = claim;
      else
        contradiction(
          `The first ${claim.size} records are not those of a checkpoint that the machine signed.`,
        );
    }
  };

  // A cursor beyond what the hub holds means that the hub was restored from a backup. Its reply turns it back.
  const continues = after <= branch.held;
  if (continues && pruned && pruned.size > branch.held) {
    if (before.claimed > 0)
      report('gap', `Records ${branch.held + 1} to ${pruned.size} were removed before they reached the hub.`);
    tree = new MerkleTree(pruned);
    Object.assign(branch, { held: pruned.size, lastLeaf: undefined });
  }
  meetCheckpoints();

  for (const { seq, body, leaf, prev, isValid, isWithheld } of continues ? arrival.records : []) {
    if (seq <= branch.held) {
      if (isValid && !stored.has(body)) contradiction(`Record ${seq} is not the one that was sent before.`);
      continue;
    }
    if (!isValid && !isWithheld)
      damage(`What stands in the place of record ${seq} is not a record of this log.`);
    else if (seq > branch.held + 1)
      damage(`Records ${branch.held + 1} to ${seq - 1} are missing from the log.`);
    else if (isWithheld)
      report('gap', `Record ${seq} was too large for the hub or its proxy, and is only on the machine.`);
    else if (branch.lastLeaf && prev !== branch.lastLeaf)
      (branch.held === before.held ? contradiction : damage)(
        `Record ${seq} does not follow from record ${branch.held} as the hub received it.`,
      );
    if (isWithheld && branch.withheld?.length === MAX_WITHHELD)
      damage(
        `Over ${MAX_WITHHELD} records were kept back as too large, so the log can no longer be verified.`,
      );
    else if (isWithheld) branch.withheld = [...(branch.withheld ?? []), { seq, leaf }];
    tree.append(leaf);
    branch.held = seq;
    branch.lastLeaf = leaf;
    meetCheckpoints();
  }

  // Starting again on a branch that never reached a checkpoint could go on for ever.
  if (contradicts && before.settled) return { problems };
  branch.tree = tree;
  branch.awaited = branch.awaited.filter(({ size }) => size > branch.held);
  return { branch, problems };
}
