import type { ColumnType, Generated } from 'kysely';
import type { ApprovalStatus } from '../../../plugins/approvals/schema.js';
import type { Heartbeat, Ring } from '../protocol.js';
import type { AlertKind } from './branch.js';

export interface HubTables {
  /** One row, whose lock puts every change in order. `size` counts all records, and `events` the hub's own. */
  hub: {
    fleet_id: string;
    policy_key: string | null;
    size: number;
    events: number;
    last_event_leaf: string | null;
    forwarded: number;
  };
  /** `seq` is the order of arrival, without gaps, and `log_seq` the record's own. The hub's events are log 0. */
  records: { seq: number; log: number; log_seq: number; body: string };
  search_index: { field: string; segment: number; sieve: Uint8Array | null; terms: Uint8Array };
  tokens: {
    id: string;
    digest: string;
    name: string;
    role: 'viewer' | 'admin';
    created_at: Generated<Date>;
    revoked_at: Date | null;
  };
  invites: {
    id: string;
    digest: string;
    ring: Ring;
    reusable: boolean;
    lifetime_seconds: number | null;
    uses: Generated<number>;
    created_by: string;
    created_at: Generated<Date>;
    expires_at: Date;
  };
  machines: {
    id: string;
    audit_key: string;
    digest: string;
    name: string;
    user: string;
    ring: Ring;
    lifetime_seconds: number | null;
    heartbeat: Heartbeat | null;
    enrolled_at: Generated<Date>;
    last_contact: Generated<Date>;
    revoked_at: Date | null;
  };
  logs: { key: Generated<number>; id: string; machine: string };
  /** `state` is a `Branch` as JSON. */
  branches: { log: number; branch: number; state: string };
  alerts: {
    id: string;
    machine: string;
    log_id: string;
    kind: AlertKind;
    message: string;
    raised_at: Generated<Date>;
    acknowledged_by: string | null;
  };
  /** `body` is the approval as JSON. */
  approvals: {
    id: string;
    place: Generated<number>;
    machine: string;
    digest: string;
    status: ApprovalStatus;
    body: string;
    expires_at: ColumnType<Date, string, string>;
    held_until: Date | null;
  };
  /** One row: how long an administrator counts as watching. */
  approval_watch: { until: Date };
  console_sessions: { digest: string; kind: 'link' | 'session'; token: string; expires_at: Date };
  /** One row. `last` is the latest result as JSON, and a check is under way while `running_until` is ahead. */
  verification: { running_until: Date; last: string | null };
  bundles: { digest: string; content: Buffer };
  releases: {
    serial: number;
    ring: Ring;
    digest: string;
    note: string;
    published_by: string;
    published_at: Generated<Date>;
  };
}

/** The schema version is the number of steps taken. Add steps; never edit one that was released. */
export const MIGRATIONS = [
  `CREATE TABLE hub (
     fleet_id text PRIMARY KEY DEFAULT gen_random_uuid(), policy_key text, size bigint NOT NULL DEFAULT 0,
     events bigint NOT NULL DEFAULT 0, last_event_leaf text, forwarded bigint NOT NULL DEFAULT 0
   );
   INSERT INTO hub DEFAULT VALUES;
   CREATE TABLE records (seq bigint PRIMARY KEY, log_seq bigint NOT NULL, log integer NOT NULL, body text NOT NULL)
     WITH (toast_tuple_target = 8160);
   CREATE INDEX ON records (log, log_seq);
   CREATE TABLE search_index (
     field text, segment integer, sieve bytea, terms bytea NOT NULL, PRIMARY KEY (field, segment)
   ) WITH (toast_tuple_target = 8160);
   ALTER TABLE search_index ALTER sieve SET STORAGE PLAIN, ALTER terms SET STORAGE EXTERNAL;
   CREATE TABLE tokens (
     id text PRIMARY KEY, digest text NOT NULL UNIQUE, name text NOT NULL, role text NOT NULL,
     created_at timestamptz NOT NULL DEFAULT now(), revoked_at timestamptz
   );
   CREATE TABLE invites (
     id text PRIMARY KEY, digest text NOT NULL UNIQUE, ring text NOT NULL, reusable boolean NOT NULL,
     lifetime_seconds integer, uses integer NOT NULL DEFAULT 0, created_by text NOT NULL,
     created_at timestamptz NOT NULL DEFAULT now(), expires_at timestamptz NOT NULL
   );
   CREATE TABLE machines (
     id text PRIMARY KEY, audit_key text NOT NULL UNIQUE, digest text NOT NULL UNIQUE, name text NOT NULL,
     "user" text NOT NULL, ring text NOT NULL, lifetime_seconds integer, heartbeat json,
     enrolled_at timestamptz NOT NULL DEFAULT now(), last_contact timestamptz NOT NULL DEFAULT now(),
     revoked_at timestamptz
   ) WITH (fillfactor = 70);
   CREATE TABLE logs (
     key integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY, id text NOT NULL UNIQUE,
     machine text NOT NULL REFERENCES machines
   );
   CREATE INDEX ON logs (machine);
   CREATE TABLE branches (
     log integer REFERENCES logs, branch integer, state text NOT NULL, PRIMARY KEY (log, branch)
   ) WITH (fillfactor = 70);
   CREATE TABLE alerts (
     id text PRIMARY KEY, machine text NOT NULL REFERENCES machines, log_id text NOT NULL, kind text NOT NULL,
     message text NOT NULL, raised_at timestamptz NOT NULL DEFAULT now(), acknowledged_by text
   );
   CREATE UNIQUE INDEX ON alerts (log_id, kind) WHERE acknowledged_by IS NULL;
   CREATE TABLE bundles (digest text PRIMARY KEY, content bytea NOT NULL);
   CREATE TABLE releases (
     serial bigint PRIMARY KEY, ring text NOT NULL, digest text NOT NULL REFERENCES bundles, note text NOT NULL,
     published_by text NOT NULL, published_at timestamptz NOT NULL DEFAULT now()
   );
   CREATE TABLE approvals (
     id text PRIMARY KEY, place bigint GENERATED ALWAYS AS IDENTITY UNIQUE, machine text NOT NULL REFERENCES machines,
     digest text NOT NULL, status text NOT NULL, body text NOT NULL, expires_at timestamptz NOT NULL,
     held_until timestamptz
   );
   CREATE INDEX ON approvals (machine, place);
   CREATE INDEX ON approvals (status, place);
   CREATE TABLE approval_watch (until timestamptz NOT NULL);
   INSERT INTO approval_watch VALUES (now());
   CREATE TABLE console_sessions (
     digest text PRIMARY KEY, kind text NOT NULL, token text NOT NULL REFERENCES tokens, expires_at timestamptz NOT NULL
   );
   CREATE TABLE verification (running_until timestamptz NOT NULL, last text);
   INSERT INTO verification VALUES (now());`,
];
