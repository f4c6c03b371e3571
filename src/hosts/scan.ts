import { open } from 'node:fs/promises';
import { messageOf } from '../errors.js';
import { findWorkspace } from '../facts/index.js';
import type { Caller } from '../hooks/context.js';
import type { Finding } from '../hooks/finding.js';
import type { ToolResolver } from '../hooks/pipeline.js';
import { revealsCredential } from '../policy/exposure.js';
import type { Judge } from '../policy/index.js';
import { exampleOf, Tally, type Group } from '../policy/tally.js';
import { claudeCodeTranscripts } from './claude-code/transcripts.js';
import { codexTranscripts } from './codex/transcripts.js';
import { geminiCliTranscripts } from './gemini-cli/transcripts.js';
import type { PastCall, TranscriptFormat } from './transcript.js';

const FORMATS = [claudeCodeTranscripts, codexTranscripts, geminiCliTranscripts];

type Stop = Pick<Finding, 'rule' | 'effect'>;

export interface ScanReport {
  hosts: { host: string; transcripts: number; calls: number }[];
  /** Calls that would have been refused or asked about. Monitor mode is taken as enforcing. */
  stopped: number;
  rules: Group<Stop>[];
  unreadableLines: number;
  unreadableFiles: { file: string; problem: string }[];
  /** Calls on which the policy failed. A gateway would have refused them. */
  failed: number;
}

export interface ScanOptions {
  judge: Judge;
  resolveTool: ToolResolver;
  user: string;
  home: string;
  env: NodeJS.ProcessEnv;
  /** Earlier calls are left out. */
  since?: string;
  onProgress?: (calls: number) => void;
}

async function readCalls(format: TranscriptFormat, file: string, report: ScanReport): Promise<PastCall[]> {
  if (file.endsWith('.zst')) throw new Error('it is compressed; unpack it with zstd -d');
  const reader = format.reader(file);
  for await (const text of (await open(file)).readLines()) {
    const line = text.trim();
    try {
      if (line) reader.line(JSON.parse(line) as Record<string, unknown>);
    } catch {
      report.unreadableLines += 1;
    }
  }
  return [...reader.calls()];
}

/** Judges the calls in the transcripts that agent hosts have left on this machine. It writes nothing. */
export async function scanTranscripts({
  judge,
  resolveTool,
  user,
  home,
  env,
  since = '',
  onProgress,
}: ScanOptions): Promise<ScanReport> {
  const report: ScanReport = {
    hosts: [],
    stopped: 0,
    rules: [],
    unreadableLines: 0,
    unreadableFiles: [],
    failed: 0,
  };
  const tally = new Tally<Stop>();
  let total = 0;

  async function judgeCall({ tool, args }: PastCall, caller: Caller, now: string): Promise<void> {
    const { findings, input } = await judge.action(resolveTool(caller.host, tool, args), caller, { now });
    const stops = findings.filter(({ effect, waiver }) => effect !== 'allow' && waiver?.kind !== 'exception');
    for (const { rule, effect, reason } of new Map(
      stops.map((stop) => [`${stop.rule} ${stop.effect}`, stop]),
    ).values())
      tally.add({ rule, effect }, () => ({ ...exampleOf(input), reason }));
    if (stops.length > 0) report.stopped += 1;

    const refused = stops.some(({ effect }) => effect === 'deny');
    judge.memory.count(caller, { calls: 1, refusals: refused ? 1 : 0 });
    if (!refused && revealsCredential(input)) await judge.memory.markExposed(caller);
  }

  for (const format of FORMATS) {
    const { host } = format;
    const files = format.files(home, env);
    const counts = { host, transcripts: files.length, calls: 0 };
    const seen = new Set<string>();
    report.hosts.push(counts);
    for (const file of files) {
      const calls = await readCalls(format, file, report).catch((error: unknown) => {
        report.unreadableFiles.push({ file, problem: messageOf(error) });
        return [];
      });
      for (const call of calls) {
        const now = new Date(Date.parse(call.time ?? '') || Date.now()).toISOString();
        if (now < since || (call.id && seen.has(call.id))) continue;
        if (call.id) seen.add(call.id);
        const cwd = call.cwd ?? call.root ?? home;
        const workspace = findWorkspace({ root: call.root, cwd, home });
        await judgeCall(
          call,
          { host, user, userProven: false, home, cwd, workspace, taskId: file },
          now,
        ).catch(() => (report.failed += 1));
        counts.calls += 1;
        onProgress?.(++total);
      }
    }
  }
  return { ...report, rules: tally.groups() };
}
