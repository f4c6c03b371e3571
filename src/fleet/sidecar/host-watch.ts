import { homedir } from 'node:os';
import type { AuditLog } from '../../audit/index.js';
import { ownUser } from '../../support/own-user.js';
import { messageOf } from '../../errors.js';
import type { Machine } from '../../hosts/connection.js';
import type { Host } from '../../hosts/host.js';
import type { StateDirectory } from '../../state/directory.js';
import type { HostState } from '../protocol.js';
import { readHostReports, type KeptReport } from './host-reports.js';

const CALLS_COUNT_FOR_MS = 7 * 86_400_000;
const MAX_HOSTS = 50;
/** The host under which Hookgate's own commands call. */
export const OWN_CALLS = 'hookgate';
const WORST_FIRST = ['failing', 'not-connected', 'enforcing'];

type WatchedHost = Pick<Host, 'name' | 'isConnected' | 'isInstalled'>;

/** Says how each agent host stands, from what is cheap to know. It starts no program and sends no probe. */
export class HostWatch {
  private readonly lastCalls = new Map<string, string>();
  private lookedAt = { size: -1, time: new Date(Date.now() - CALLS_COUNT_FOR_MS).toISOString() };
  private readonly account: Machine;

  constructor(
    private readonly state: StateDirectory,
    private readonly audit: Pick<AuditLog, 'size' | 'query'>,
    private readonly hosts: readonly WatchedHost[],
    home = homedir(),
  ) {
    this.account = { state, user: ownUser(), home, env: process.env, cwd: home };
  }

  async states(): Promise<HostState[]> {
    await this.lookForCalls();
    const reports = readHostReports(this.state);
    const names = new Set([...[...this.hosts, ...reports].map(({ name }) => name), ...this.lastCalls.keys()]);
    return [...names].flatMap((name) => this.stateOf(name, reports) ?? []).slice(0, MAX_HOSTS);
  }

  private stateOf(name: string, allReports: KeptReport[]): HostState | undefined {
    const settings = this.fromSettings(name);
    if (settings?.status === 'failing') return settings;
    const reports = allReports.filter((report) => report.name === name);
    const isConnected = settings?.status === 'enforcing';
    // The settings of the gateway's own account show at once that a hook was taken out, or put back.
    const isOwn = ({ home }: KeptReport) => home === this.account.home;
    const isOutdated = (report: KeptReport) =>
      isOwn(report) && isConnected === (report.status === 'not-connected');
    const [worst] = reports
      .filter((report) => !isOutdated(report))
      .toSorted((left, right) => WORST_FIRST.indexOf(left.status) - WORST_FIRST.indexOf(right.status));
    if (!isConnected && reports.some((report) => isOwn(report) && isOutdated(report)))
      return { name, status: 'not-connected', problems: [], source: 'settings' };

    const asOf = this.lastCalls.get(name);
    const calls =
      asOf && ({ name, status: 'enforcing', problems: [], source: 'calls', asOf } satisfies HostState);
    if (!worst) return calls || settings;
    if (calls && worst.status === 'not-connected' && calls.asOf > worst.asOf) return calls;
    const { home: _home, ...reported } = worst;
    return reported;
  }

  private fromSettings(name: string): HostState | undefined {
    const host = this.hosts.find((each) => each.name === name);
    const found = { name, problems: [], source: 'settings' } satisfies Partial<HostState>;
    try {
      if (host?.isConnected(this.account)) return { ...found, status: 'enforcing' };
      return host?.isInstalled(this.account) ? { ...found, status: 'not-connected' } : undefined;
    } catch (error) {
      return { ...found, status: 'failing', problems: [{ level: 'error', problem: messageOf(error) }] };
    }
  }

  /** Asks the audit, in its own thread, so that a verdict pays nothing for this. */
  private async lookForCalls(): Promise<void> {
    const now = { size: this.audit.size, time: new Date().toISOString() };
    if (now.size !== this.lookedAt.size) {
      // The last search, for any host, finds an agent of the organisation's own.
      for (const host of [...this.hosts.map(({ name }) => name), undefined]) {
        const query = { kind: 'decision', host, since: this.lookedAt.time, limit: 1 } as const;
        const [call] = (await this.audit.query(query)).records;
        const name = call?.host?.trim().slice(0, 200);
        if (call && name && name !== OWN_CALLS) this.lastCalls.set(name, call.time);
      }
      this.lookedAt = now;
    }
    for (const [name, time] of this.lastCalls)
      if (Date.parse(time) < Date.now() - CALLS_COUNT_FOR_MS) this.lastCalls.delete(name);
  }
}
