import { leafHash } from '../../audit/merkle.js';
import { parseRecord, PRUNED_EVENT, type AuditRecord } from '../../audit/record.js';
import { prunedFrontier } from '../../audit/verify/chain.js';
import type { EvidenceLog, Row } from '../hub/evidence.js';
import { HistoryCheck, type Link } from './history.js';

const MAX_PROBLEMS = 10;

export interface LogVerification {
  logId: string;
  /** Absent for the hub's own events, which are linked by their hashes and are not signed. */
  key?: string;
  /** The newest of each history. An honest log has one. */
  checkpoints: string[];
  records: number;
  /** Records that agree with a signed checkpoint. */
  proven: number;
  /** Records that the machine removed or could not ship. */
  absent: number;
  problems: string[];
}

function linkOf({ seq, body }: Row, record?: AuditRecord): Link {
  const pruned =
    record?.event === PRUNED_EVENT ? prunedFrontier(record, Number(record.details?.through) + 1) : undefined;
  return { seq, leaf: leafHash(body), prev: record?.prev, pruned };
}

/** Checks the hub's copy of one log. Memory grows only for a log with several histories. */
export class LogCheck {
  readonly #problems: string[] = [];
  readonly #report = (problem: string) => {
    if (this.#problems.length < MAX_PROBLEMS) this.#problems.push(problem);
  };
  readonly #only?: HistoryCheck;
  readonly #links = new Map<string, Link>();
  #records = 0;

  constructor(private readonly log: Pick<EvidenceLog, 'logId' | 'branches'> & { key?: string }) {
    const [first = { held: 0 }, second] = log.branches;
    if (!second) this.#only = new HistoryCheck(first, log.key, this.#report);
  }

  add(row: Row): AuditRecord | undefined {
    const record = parseRecord(row.body);
    if (record?.seq !== row.seq || record.logId !== this.log.logId)
      this.#report(`Edited: what stands in the place of record ${row.seq} is not that record.`);
    const link = linkOf(row, record);
    this.#records++;
    if (this.#only) this.#only.add(link);
    else this.#links.set(link.leaf, link);
    return record;
  }

  finish(): LogVerification {
    const { logId, key, branches } = this.log;
    const proven = this.#only ? this.#finishOnly(this.#only) : this.#finishBranches();
    const held = branches.reduce((most, branch) => Math.max(most, branch.held), 0);
    const [records, problems] = [this.#records, this.#problems];
    const checkpoints = branches.flatMap(({ checkpoint }) => checkpoint ?? []);
    return { logId, key, checkpoints, records, proven, absent: Math.max(0, held - records), problems };
  }

  #finishOnly(history: HistoryCheck): number {
    history.finish(true);
    const { provenFrom, provenThrough } = history;
    const withheld = this.log.branches[0]?.withheld?.filter(
      ({ seq }) => seq >= provenFrom && seq <= provenThrough,
    );
    return Math.max(0, provenThrough + 1 - provenFrom - (withheld?.length ?? 0));
  }

  /** Histories share the records on which they agree, so each is found by its links, from its checkpoint back. */
  #finishBranches(): number {
    const proven = new Set<Link>();
    const all = [...this.#links.values()];
    for (const branch of this.log.branches) {
      const size = new HistoryCheck(branch, this.log.key, this.#report).checkpoint?.size;
      if (!size) continue;
      const withheld = new Set(branch.withheld?.map(({ seq }) => seq));
      const check = (end?: Link) => {
        const problems: string[] = [];
        const history = new HistoryCheck(
          { ...branch, held: size, lastLeaf: undefined },
          this.log.key,
          (problem) => problems.push(problem),
        );
        const links: Link[] = [];
        for (let link = end; link; link = this.#before(link, withheld, all)) links.push(link);
        for (const link of links.reverse()) history.add(link);
        history.finish(false);
        return { links, problems };
      };
      const tries = lastBefore(size + 1, withheld, all).map(check);
      const { links, problems } = tries.find((each) => each.problems.length === 0) ?? tries[0] ?? check();
      if (problems.length === 0) for (const link of links) proven.add(link);
      problems.forEach(this.#report);
    }
    return proven.size;
  }

  #before({ seq, prev = '' }: Link, withheld: Set<number>, all: Link[]): Link | undefined {
    if (withheld.has(seq - 1)) return lastBefore(seq, withheld, all).at(-1);
    const link = this.#links.get(prev);
    return link?.seq === seq - 1 ? link : undefined;
  }
}

/** The records in the last place before `seq` that was shipped. */
function lastBefore(seq: number, withheld: Set<number>, all: Link[]): Link[] {
  let wanted = seq - 1;
  while (withheld.has(wanted)) wanted--;
  return all.filter((link) => link.seq === wanted);
}
