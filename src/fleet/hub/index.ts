import { hostname } from 'node:os';
import type { Logger } from 'pino';
import { AuditReader } from '../../audit/reader.js';
import type { ForwardSettings } from '../../config/audit-settings.js';
import { HookgateError, messageOf } from '../../errors.js';
import { createLog } from '../../log.js';
import { createRedactor, REDACTION_KEY_FILE, type Redactor } from '../../secrets/index.js';
import type { StateDirectory } from '../../state/directory.js';
import { FleetApprovals } from './approvals.js';
import { hubRow, openDatabase, type HubDatabase } from './database.js';
import { Ingest } from './ingest.js';
import { createHubInstruments, type HubInstruments } from './instruments.js';
import { machineFinder, type Machine } from './machines.js';
import { fleetStore } from './store.js';
import { registerToken } from './tokens.js';
import { startUpkeep } from './upkeep.js';
import { FleetVerifier } from './verifier.js';

const SWEEP_MS = 15_000;

export interface HubOptions {
  state: StateDirectory;
  database: string;
  logLevel: string;
  forward?: ForwardSettings;
}

/** One replica. All that replicas share is in the database. */
export interface Hub {
  db: HubDatabase;
  log: Logger;
  redactor: Redactor;
  instruments: HubInstruments;
  audit: AuditReader;
  ingest: Ingest;
  approvals: FleetApprovals;
  verifier: FleetVerifier;
  machineWith(token: string): Promise<Machine>;
  obstacle(): Promise<string | undefined>;
  close(): Promise<void>;
}

export async function openHub({ state, database, logLevel, forward }: HubOptions): Promise<Hub> {
  state.prepare();
  const adminToken = state.token('admin');
  if (!/^\S{32,}$/.test(adminToken))
    throw new HookgateError(
      'invalid_config',
      `${state.file('admin.token')} must be one word of 32 or more characters.`,
    );
  const redactor = createRedactor(state.secret(REDACTION_KEY_FILE));
  const log = createLog(logLevel, redactor);

  const db = await openDatabase(database);
  await registerToken(
    db,
    adminToken,
    { name: 'admin', role: 'admin' },
    { by: hostname(), via: 'admin.token' },
  );
  const audit = new AuditReader(fleetStore(db));
  const instruments = createHubInstruments(db, forward !== undefined);
  const stopUpkeep = startUpkeep({
    database,
    db,
    audit,
    forward,
    warn: (message) => log.warn(message),
    onForwardFailure: () => instruments.forwardFailures.inc(),
  });

  const verifier = new FleetVerifier(db, database);
  const approvals = new FleetApprovals(db);
  const sweeper = setInterval(() => {
    approvals
      .sweep()
      .catch((error: unknown) => log.warn(`Lapsed approvals were not recorded: ${messageOf(error)}`));
  }, SWEEP_MS).unref();

  return {
    db,
    approvals,
    verifier,
    log,
    redactor,
    instruments,
    audit,
    ingest: new Ingest(db, (records) => instruments.ingested.inc(records)),
    machineWith: machineFinder(db),
    obstacle: () =>
      hubRow(db).then(
        () => undefined,
        (error: unknown) => {
          log.warn(`The database does not answer: ${messageOf(error)}`);
          return 'The database does not answer.';
        },
      ),
    async close() {
      clearInterval(sweeper);
      await verifier.close();
      await stopUpkeep();
      await audit.close();
    },
  };
}
