import type { FleetMachine } from '../fleet/hub/overview.js';
import type { FleetVerification } from '../fleet/verify/fleet.js';
import type { ListedException } from '../policy/exceptions.js';

export const MAX_ENTRIES = 1000;
export const MAX_MACHINES = 10_000;

/** `items` is shorter than `total` when the list was cut. */
export interface Listed<Item> {
  total: number;
  items: Item[];
}

export const listed = <Item>(all: Item[], limit = MAX_ENTRIES): Listed<Item> => ({
  total: all.length,
  items: all.slice(0, limit),
});

export interface Period {
  since: string;
  until: string;
}

/** One record, as far as a reader needs it. `logId` and `seq` find it in the audit. */
export interface Entry {
  time: string;
  machine: string;
  logId: string;
  seq: number;
  /** The hub wrote it, although it may be about a machine. */
  inHubLog?: true;
  /** The event, or the rules of a decision. */
  what: string;
  user?: string;
  by?: string;
  subject?: string;
  detail?: string;
}

export interface Count {
  name: string;
  count: number;
}

export interface Coverage {
  machine: string;
  machineId?: string;
  users: string[];
  verdicts: number;
  denied: number;
  firstRecord?: string;
  lastRecord?: string;
  /** Verdicts by agent host, and by the revisions that gave them. */
  hosts: Count[];
  policies: Count[];
  /** On a hub, the machine when the report was made. */
  now?: Pick<
    FleetMachine,
    'status' | 'marks' | 'ring' | 'release' | 'auditOnly' | 'hosts' | 'lastContact' | 'backlog'
  >;
}

export interface Report {
  v: 1;
  generatedAt: string;
  hookgate: string;
  source: { kind: 'hub' | 'gateway'; id: string };
  period: Period;
  /** The `probes` of `doctor` and `connect` are no agent's calls, and so are not among the verdicts. */
  totals: { records: number; verdicts: number; denied: number; asked: number; probes: number };
  coverage: Listed<Coverage>;
  policyChanges: Listed<Entry>;
  /** Only on a hub. What machines do by the thousand is listed apart, or it would crowd out what people did. */
  localPolicyChanges: Listed<Entry>;
  administration: Listed<Entry>;
  enrolments: Listed<Entry>;
  exceptions: {
    inForce: Listed<ListedException & { policy: string }>;
    used: Listed<Entry>;
    monitored: Listed<Count>;
  };
  approvals: { counts: Count[]; decisions: Listed<Entry> };
  denials: { byRule: Listed<Count>; calls: Listed<Entry> };
  gaps: {
    machines: Listed<Pick<Coverage, 'machine' | 'machineId' | 'now'>>;
    openAlerts: Listed<{ raisedAt: string; machine: string; kind: string; message: string }>;
    alerts: Listed<Entry>;
    enforcement: Listed<Entry>;
    breakGlass: Listed<Entry>;
    breakGlassCalls: Listed<Entry>;
    other: Listed<Entry>;
  };
  verification: Omit<FleetVerification, 'logs'> & {
    proven: number;
    /** Of machines' logs, and beyond their last checkpoint. */
    unproven: number;
    /** Pruned or never shipped, and so in no figure. */
    absent: number;
    logs: Listed<FleetVerification['logs'][number]>;
    policyKey?: string;
    /** The signed notes of the releases that were in force. */
    releases?: Listed<{ serial: number; note: string }>;
  };
}
