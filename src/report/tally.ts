import { GAP_EVENT, type AuditRecord } from '../audit/record.js';
import { clip } from '../audit/shorten.js';
import { OWN_CALLS } from '../fleet/sidecar/host-watch.js';
import { PROBE_RULE } from '../hosts/probe.js';
import { listedExceptionSchema, type ListedException } from '../policy/exceptions.js';
import { MAX_ENTRIES, type Count, type Coverage, type Entry, type Listed, type Period } from './report.js';

const TEXT_CHARACTERS = 400;
const OTHERS = '(others)';

const HUB_POLICY_EVENT = /^fleet\.(?:released|rolled_back|signer_pinned|machine_moved)$/;
const APPROVAL_EVENT = /^(?:approval\.|fleet\.approval_)(\w+)$/;
const ACCESS_EVENT = /^(?:console|token)\./;
const ENROLMENT_EVENT = /^(?:sidecar|fleet)\.enrolled$/;
const ACTIVATIONS = new Set(['policy.activated', 'fleet.policy_activated']);
/** The hub's `fleet.enrolled` tells of the same, and a later log raises an alert. */
const REPEATED_ON_HUB = new Set(['sidecar.enrolled', 'fleet.log_opened']);
/** Shown in columns of their own, or of no use to a reader. */
const NOT_DETAIL = new Set([
  'by',
  'via',
  'time',
  'machine',
  'machineId',
  'logId',
  'digest',
  'subtrees',
  'exceptions',
]);

const textOf = (value: unknown) =>
  value === undefined
    ? undefined
    : clip(typeof value === 'string' ? value : JSON.stringify(value), TEXT_CHARACTERS);

/** A caller can claim any host or session, so a refusal is left out only for the finding that a probe's command gets. */
const isProbe = ({ host, hook, effect, findings }: AuditRecord) =>
  (host === OWN_CALLS && hook === 'shell.env' && effect === 'pass') ||
  findings?.some(({ rule }) => rule === PROBE_RULE);

/** Machines choose the names, so their number is bounded. */
export class Counter {
  readonly #counts = new Map<string, number>();

  constructor(private readonly limit: number) {}

  add(given: unknown): void {
    const text = textOf(given) ?? '';
    const name = this.#counts.has(text) || this.#counts.size < this.limit ? text : OTHERS;
    this.#counts.set(name, (this.#counts.get(name) ?? 0) + 1);
  }

  /** The greatest first. */
  list(): Count[] {
    return [...this.#counts].map(([name, count]) => ({ name, count })).sort((a, b) => b.count - a.count);
  }
}

/** Whose log a record is in. The hub's own has no `id`. */
export interface Owner {
  id?: string;
  name: string;
}

class Activity {
  verdicts = 0;
  denied = 0;
  firstRecord?: string;
  lastRecord?: string;
  readonly users = new Counter(20);
  readonly hosts = new Counter(20);
  readonly policies = new Counter(50);
  /** The machine's own policy, by its last activation. */
  revision?: unknown;
  /** The fleet's release, by its last activation. */
  serial?: unknown;
  exceptionsAtStart: ListedException[] = [];
  readonly laterExceptions = new Map<string, ListedException>();
}

const list = (): Listed<Entry> => ({ total: 0, items: [] });

/** Takes each log's records oldest first, those before the period too, and keeps what a report needs of them. */
export class Tally {
  readonly totals = { records: 0, verdicts: 0, denied: 0, asked: 0, probes: 0 };
  readonly lists = {
    policyChanges: list(),
    localPolicyChanges: list(),
    administration: list(),
    enrolments: list(),
    exceptionsUsed: list(),
    approvals: list(),
    denials: list(),
    alerts: list(),
    enforcement: list(),
    breakGlass: list(),
    breakGlassCalls: list(),
    other: list(),
  };
  readonly deniedByRule = new Counter(MAX_ENTRIES);
  readonly monitored = new Counter(MAX_ENTRIES);
  readonly approvals = new Counter(20);
  readonly #machines = new Map<string, Activity>();

  constructor(
    private readonly period: Period,
    /** A hub's machines, by id. A gateway has none. */
    private readonly fleet?: Map<string, { name: string }>,
  ) {}

  add(record: AuditRecord, owner: Owner): void {
    const { time, event = '' } = record;
    if (time >= this.period.until) return;
    const isInPeriod = time >= this.period.since;
    const activity = owner.id === undefined ? undefined : this.#activityOf(owner.id);
    if (activity && event === 'policy.activated') this.#activation(record, owner, activity, isInPeriod);
    // A hub has its own record of each release.
    if (activity && event === 'fleet.policy_activated' && !this.fleet) {
      const { serial } = record.details ?? {};
      if (isInPeriod && serial !== activity.serial) this.#enter(this.lists.policyChanges, record, owner);
      activity.serial = serial;
    }
    if (!isInPeriod) return;

    this.totals.records++;
    if (activity) {
      if (time < (activity.firstRecord ?? '~')) activity.firstRecord = time;
      if (time > (activity.lastRecord ?? '')) activity.lastRecord = time;
      if (isProbe(record)) this.totals.probes++;
      else if (record.effect) this.#decision(record, owner, activity);
    }
    if (event && !ACTIVATIONS.has(event)) this.#event(record, event, owner);
  }

  coverageOf(id: string): Omit<Coverage, 'machine'> {
    const { verdicts, denied, firstRecord, lastRecord, users, hosts, policies } = this.#activityOf(id);
    const named = {
      users: users.list().map(({ name }) => name),
      hosts: hosts.list(),
      policies: policies.list(),
    };
    return { verdicts, denied, firstRecord, lastRecord, ...named };
  }

  /** Those of the machine's own policy, at any time in the period. */
  exceptionsOf(id: string): ListedException[] {
    const { exceptionsAtStart, laterExceptions } = this.#activityOf(id);
    const earlier = exceptionsAtStart.filter((exception) => !laterExceptions.has(JSON.stringify(exception)));
    return [...earlier, ...laterExceptions.values()];
  }

  #activityOf(id: string): Activity {
    const activity = this.#machines.get(id) ?? new Activity();
    this.#machines.set(id, activity);
    return activity;
  }

  /** Every start activates the policy, and only a new revision is a change. */
  #activation(record: AuditRecord, owner: Owner, activity: Activity, isInPeriod: boolean): void {
    const { revision, exceptions: given } = record.details ?? {};
    const exceptions = listedExceptionSchema.array().safeParse(given).data ?? [];
    if (!isInPeriod) activity.exceptionsAtStart = exceptions;
    else {
      for (const exception of exceptions)
        if (activity.laterExceptions.size < MAX_ENTRIES && exception.expiresAt > record.time)
          activity.laterExceptions.set(JSON.stringify(exception), exception);
      const { policyChanges, localPolicyChanges } = this.lists;
      if (revision !== activity.revision)
        this.#enter(this.fleet ? localPolicyChanges : policyChanges, record, owner);
    }
    activity.revision = revision;
  }

  #decision(record: AuditRecord, owner: Owner, activity: Activity): void {
    const { effect, findings = [], policyRevision, fleetRevision, approval } = record;
    this.totals.verdicts++;
    activity.verdicts++;
    activity.users.add(record.user);
    activity.hosts.add(record.host);
    if (policyRevision)
      activity.policies.add(
        this.fleet || fleetRevision
          ? `fleet ${fleetRevision ?? 'none'}, local ${policyRevision}`
          : policyRevision,
      );
    if (effect === 'ask') this.totals.asked++;
    if (approval?.granted) this.approvals.add('calls let through');

    const waivedBy = (kind?: string) =>
      findings.filter((each) => each.waiver?.kind === kind && each.effect !== 'allow');
    const rulesOf = (some: typeof findings) => [...new Set(some.map(({ rule }) => rule))];
    const enter = (entries: Listed<Entry>, some: typeof findings, more: Partial<Entry> = {}) =>
      this.#enter(entries, record, owner, { what: textOf(rulesOf(some).join(', ')), ...more });

    if (effect === 'deny') {
      this.totals.denied++;
      activity.denied++;
      // An ask is the cause only when no rule denied, and the call waited for an approval.
      const standing = waivedBy(undefined);
      const denying = standing.filter((each) => each.effect === 'deny');
      const isUnapproved = denying.length === 0 && approval?.granted === false;
      const causes = isUnapproved ? standing : denying;
      for (const rule of causes.length > 0 ? rulesOf(causes) : ['(a plugin or a failure)'])
        this.deniedByRule.add(rule);
      const reason = causes[0]?.reason ?? record.message;
      enter(this.lists.denials, causes, {
        detail: textOf(isUnapproved ? `Not approved: ${reason}` : reason),
      });
    }
    if (findings.length === 0) return;
    for (const rule of rulesOf(waivedBy('monitor'))) this.monitored.add(rule);
    const [excepted, setAside] = [waivedBy('exception'), waivedBy('break-glass')];
    const waiver = excepted[0]?.waiver;
    if (waiver)
      enter(this.lists.exceptionsUsed, excepted, { by: textOf(waiver.owner), detail: textOf(waiver.reason) });
    if (setAside.length > 0) enter(this.lists.breakGlassCalls, setAside);
  }

  #event(record: AuditRecord, event: string, owner: Owner): void {
    const { lists } = this;
    const isHubs = owner.id === undefined;
    if (this.fleet && REPEATED_ON_HUB.has(event)) return;
    const [, step] = APPROVAL_EVENT.exec(event) ?? [];
    if (step) {
      // A hub has its own record of the approvals that it decides.
      if (this.fleet && !isHubs && record.details?.approver === 'hub') return;
      this.approvals.add(step);
      if (step !== 'requested') this.#enter(lists.approvals, record, owner);
    } else if (event === GAP_EVENT) this.#enter(lists.enforcement, record, owner);
    else if (event.startsWith('break_glass.')) this.#enter(lists.breakGlass, record, owner);
    else if (isHubs && event.startsWith('fleet.alert')) this.#enter(lists.alerts, record, owner);
    else if (isHubs && HUB_POLICY_EVENT.test(event)) this.#enter(lists.policyChanges, record, owner);
    else if (ENROLMENT_EVENT.test(event)) this.#enter(lists.enrolments, record, owner);
    else if (isHubs || ACCESS_EVENT.test(event)) this.#enter(lists.administration, record, owner);
    else this.#enter(lists.other, record, owner);
  }

  #enter(entries: Listed<Entry>, record: AuditRecord, owner: Owner, more: Partial<Entry> = {}): void {
    if (entries.total++ >= MAX_ENTRIES) return;
    const { time, logId, seq, event, user, subject, message, details = {} } = record;
    const facts = Object.entries(details)
      .filter(([name]) => !NOT_DETAIL.has(name))
      .map(([name, value]) => `${name}: ${textOf(Array.isArray(value) ? value.join(', ') : value)}`);
    // Only the hub's own events may speak of another machine.
    const inHubLog = owner.id === undefined || undefined;
    const about = inHubLog && this.fleet?.get(String(details.machineId));
    entries.items.push({
      time,
      machine: (about ?? owner).name,
      logId,
      seq,
      inHubLog,
      what: textOf(event) ?? '',
      user: textOf(user),
      by: textOf(details.by),
      subject: textOf(subject),
      detail: textOf([message ?? [], facts].flat().join('; ') || undefined),
      ...more,
    });
  }
}
