import * as z from 'zod';
import type { StateDirectory } from '../../state/directory.js';
import { parseJson } from './stored.js';

const FILE = 'host-reports.json';
const MAX_KEPT = 200;

/** Cut and not refused: redaction can lengthen a text, and one report must not make the whole file unreadable. */
const cut = (max: number) => z.string().overwrite((text) => text.slice(0, max));
const reportedHostSchema = z.object({
  name: cut(200).trim().min(1),
  status: z.enum(['enforcing', 'failing', 'not-connected']),
  problems: z.array(z.object({ level: z.enum(['error', 'warning']), problem: cut(2000) })).max(50),
});

/** What a command found in one account's settings, which the gateway may be unable to read. */
export const hostReportSchema = z.object({
  source: z.enum(['doctor', 'connect']),
  home: cut(4096),
  hosts: z.array(reportedHostSchema).max(50),
});
export type HostReport = z.infer<typeof hostReportSchema>;

const keptSchema = reportedHostSchema.extend({
  ...hostReportSchema.omit({ hosts: true }).shape,
  asOf: z.iso.datetime(),
});
export type KeptReport = z.infer<typeof keptSchema>;

export function readHostReports(state: StateDirectory): KeptReport[] {
  const stored = z.object({ v: z.literal(1), reports: z.array(keptSchema) });
  return stored.safeParse(parseJson(state.read(FILE))).data?.reports ?? [];
}

/** `doctor` speaks for all of an account's hosts, and `connect` for those that it names. */
export function keepHostReport(state: StateDirectory, { source, home, hosts }: HostReport): void {
  const isReplaced = (kept: KeptReport) =>
    kept.home === home && (source === 'doctor' || hosts.some(({ name }) => name === kept.name));
  const asOf = new Date().toISOString();
  const reports = [
    ...readHostReports(state).filter((kept) => !isReplaced(kept)),
    ...hosts.map((host) => ({ ...host, source, home, asOf })),
  ];
  state.write(FILE, JSON.stringify({ v: 1, reports: reports.slice(-MAX_KEPT) }));
}
