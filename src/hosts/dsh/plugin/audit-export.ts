import type { Context } from '@deepseek-ai/cordis';
import type { Agent } from '@deepseek-ai/dsh-agent';
import type {} from '@deepseek-ai/dsh-fs';
import type { JobHooks, JobOutcome } from '@deepseek-ai/dsh-jobs';
import type {} from '@deepseek-ai/dsh-sandbox-policy';
import type { OwnQuery } from '../../../audit/own-records.js';
import type { Client } from '../../../client/index.js';
import { reasonOf } from '../../../client/transport.js';
import { FILTERS, readOwnRecords } from './audit-search.js';
import { directoryOf, notify, textBlocks } from './session.js';
import { counted, titledCard, type DefineTool } from './tool-parts.js';

declare module '@deepseek-ai/dsh-jobs' {
  interface JobKindMap {
    'audit-export': 'audit-export';
  }
}

const PAGE_SIZE = 1000;

interface Written {
  path: string;
  records: number;
}

const summaryOf = ({ path, records }: Written) => `Wrote ${counted(records)} to ${path}.`;

const RESULT = {
  oneOf: [
    {
      type: 'object',
      additionalProperties: false,
      properties: {
        kind: { type: 'string', const: 'foreground', required: true },
        path: { type: 'string', required: true },
        records: { type: 'integer', required: true, description: 'How many were written.' },
      },
    },
    {
      type: 'object',
      additionalProperties: false,
      properties: {
        kind: { type: 'string', const: 'background', required: true },
        jobId: { type: 'string', required: true, description: 'For job_output and job_kill.' },
      },
    },
  ],
} as const;

const BACKGROUND = {
  run_in_background: {
    type: 'boolean',
    description: 'Return a job id at once. A notice follows when the job ends.',
  },
} as const;

/** A job outlives its call, so it has a signal of its own. */
function jobOf(work: (signal: AbortSignal) => Promise<Written>, agent: Agent | undefined): JobHooks {
  const controller = new AbortController();
  async function run(): Promise<JobOutcome> {
    try {
      const output = summaryOf(await work(controller.signal));
      await notify(agent, `audit_export has finished. ${output}`);
      return { status: 'completed', output };
    } catch (error) {
      if (controller.signal.aborted) return { status: 'killed' };
      await notify(agent, `audit_export has failed. ${reasonOf(error)}`);
      return { status: 'failed', detail: reasonOf(error) };
    }
  }
  return { cancel: () => controller.abort(), done: run() };
}

/** The gate judges a call of this tool as a write to `path`, before it runs. */
export function auditExport(defineTool: DefineTool, client: Client, ctx: Context, offersBackground: boolean) {
  /** Through dsh's own file service, so that its sandbox holds. The file appears whole or not at all. */
  async function write(
    path: string,
    filters: OwnQuery,
    agent: Agent | undefined,
    signal: AbortSignal,
  ): Promise<Written> {
    const sandbox = ctx.get('sandboxPolicy')?.resolve(agent ? { session: agent.session } : {});
    const target = await ctx.fs.resolve(path, { cwd: directoryOf(agent), signal });
    if (await ctx.fs.stat(target, signal))
      throw new Error(`${target.displayPath} exists. Choose a new file.`);
    const lines: string[] = [];
    let cursor: string | undefined;
    do {
      const page = await readOwnRecords(
        client,
        agent,
        { ...filters, order: 'oldest', limit: PAGE_SIZE, cursor },
        signal,
      );
      lines.push(...page.records.map((record) => `${JSON.stringify(record)}\n`));
      cursor = page.nextCursor;
    } while (cursor);
    await ctx.fs.writeText(target, lines.join(''), { kind: 'createIfAbsent' }, signal, sandbox);
    return { path: target.displayPath, records: lines.length };
  }

  return defineTool({
    name: 'audit_export',
    description:
      "Write this session's own audit records, as audit_search gives them, to a new JSON Lines file, oldest first. " +
      'The policy for writing files applies.',
    parameters: {
      path: { type: 'string', required: true, description: 'A file that does not exist yet.' },
      ...FILTERS,
      ...((offersBackground ? BACKGROUND : {}) as typeof BACKGROUND),
    },
    output: {
      schema: RESULT,
      render: (_args, value) =>
        textBlocks(value.kind === 'foreground' ? summaryOf(value) : `Started background job ${value.jobId}.`),
      presentationMeta: ({ path }, value) => ({
        title:
          value.kind === 'foreground'
            ? `Exported ${counted(value.records)} to ${path}`
            : `Exporting to ${path}`,
      }),
    },
    presentCall: ({ path }) => ({
      card: 'generic',
      kind: 'edit',
      title: `Export this session's audit to ${path}`,
      locations: [{ path }],
    }),
    presentResult: titledCard,
    async execute(args, { agent, signal }) {
      if (args.path.trim() === '') throw new Error('path must name a file.');
      const work = (until: AbortSignal) => write(args.path, args, agent, until);
      if (!args.run_in_background) return { kind: 'foreground' as const, ...(await work(signal)) };

      const jobs = offersBackground ? ctx.get('jobs') : undefined;
      if (!jobs)
        throw new Error('Background jobs are not available here. Call again without run_in_background.');
      signal.throwIfAborted();
      const label = `audit_export ${args.path}`;
      const jobId = jobs.start({ kind: 'audit-export', label, owner: agent, run: () => jobOf(work, agent) });
      return { kind: 'background' as const, jobId };
    },
  });
}
