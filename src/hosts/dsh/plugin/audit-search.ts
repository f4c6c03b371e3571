import type { Agent } from '@deepseek-ai/dsh-agent';
import type { Client } from '../../../client/index.js';
import { unreadableReply } from '../../../client/transport.js';
import type { OwnPage, OwnQuery, OwnRecord } from '../../../audit/own-records.js';
import { sessionOf, textBlocks } from './session.js';
import {
  counted,
  EFFECT,
  findingLine,
  FINDINGS,
  titledCard,
  unavailable,
  type DefineTool,
} from './tool-parts.js';

const DEFAULT_LIMIT = 20;
const MAX_LIMIT = 100;

export const FILTERS = {
  kind: {
    type: 'string',
    enum: ['decision', 'outcome'],
    description: 'A verdict before a call, or how the call ended.',
  },
  effect: { ...EFFECT, description: 'Only decisions with this verdict. pass means that no rule spoke.' },
  tool: { type: 'string', description: 'Only calls of this tool, such as bash.' },
  rule: { type: 'string', description: 'Only decisions in which this rule spoke.' },
  text: { type: 'string', description: 'Text in the command, path or reason, in any letter case.' },
} as const;

const RECORD = {
  type: 'object',
  additionalProperties: false,
  properties: {
    id: { type: 'string', required: true },
    time: { type: 'string', required: true, description: 'ISO 8601, in UTC.' },
    kind: { ...FILTERS.kind, required: true },
    callKey: { type: 'string', description: "The same in a call's decision and its outcome." },
    callId: { type: 'string' },
    tool: { type: 'string' },
    subject: { type: 'string', description: 'The command, paths, URLs or skill.' },
    effect: EFFECT,
    findings: FINDINGS,
    approvalId: { type: 'string' },
    status: { type: 'string', enum: ['success', 'error'] },
    exitCode: { type: 'integer' },
    durationMs: { type: 'number' },
  },
} as const;

/** dsh lets undeclared arguments through, so only the filters are taken from `query`, and never the session. */
export async function readOwnRecords(
  client: Client,
  agent: Agent | undefined,
  { kind, effect, tool, rule, text, order, limit, cursor }: OwnQuery,
  signal: AbortSignal,
): Promise<OwnPage> {
  const { taskId, readKey } = sessionOf(agent);
  const body = { taskId, readKey, kind, effect, tool, rule, text, order, limit, cursor };
  const page = await client.request('/v1/calls/records', body, { signal }).catch(unavailable);
  return Array.isArray(page.records) ? (page as unknown as OwnPage) : unavailable(unreadableReply());
}

function recordLines({ time, tool, subject, effect, status, exitCode, findings }: OwnRecord): string[] {
  const ending = exitCode === undefined ? status : `exit ${exitCode}`;
  // Quoted, so that a command with line breaks cannot pass for more records.
  const words = [time, effect ?? `ended (${ending})`, tool, subject && JSON.stringify(subject)];
  return [
    words.filter(Boolean).join(' '),
    ...findings.map((finding) => `  ${findingLine(finding).replaceAll('\n', ' ')}`),
  ];
}

export const auditSearch = (defineTool: DefineTool, client: Client) =>
  defineTool({
    name: 'audit_search',
    description:
      "Search the security audit for this session's own tool calls, newest first: what was refused and why, and how each call ended. " +
      'All given filters must match. Other sessions, subagents included, cannot be read.',
    parameters: {
      ...FILTERS,
      limit: { type: 'integer', description: `From 1 to ${MAX_LIMIT}. The default is ${DEFAULT_LIMIT}.` },
      cursor: { type: 'string', description: 'The nextCursor of the page before, to get older records.' },
    },
    output: {
      schema: {
        type: 'object',
        additionalProperties: false,
        properties: {
          records: { type: 'array', required: true, items: RECORD },
          nextCursor: { type: 'string', description: 'Present when older records match too.' },
        },
      },
      render(_args, { records, nextCursor }) {
        if (records.length === 0) return textBlocks('No record of this session matches.');
        const more = nextCursor ? [`Older records match too. Search again with cursor "${nextCursor}".`] : [];
        return textBlocks([...records.flatMap(recordLines), ...more].join('\n'));
      },
      presentationMeta: (_args, { records }) => ({ title: `Audit: ${counted(records.length)}` }),
    },
    isConcurrencySafe: () => true,
    presentCall: (args) => ({
      card: 'generic',
      kind: 'search',
      title: "Search this session's audit",
      rawInput: args,
    }),
    presentResult: titledCard,
    async execute(args, { agent, signal }) {
      const { limit = DEFAULT_LIMIT } = args;
      if (limit < 1 || limit > MAX_LIMIT) throw new Error(`limit must be from 1 to ${MAX_LIMIT}.`);
      return readOwnRecords(client, agent, { ...args, limit, order: 'newest' }, signal);
    },
  });
