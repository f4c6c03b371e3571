import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import type { ApprovalList, ApprovalRequest, ListedApproval } from '../../plugins/approvals/schema.js';
import { HookgateError } from '../errors.js';
import { isReserved } from '../hooks/finding.js';
import { printable } from '../support/printable.js';
import { RunningGateway } from '../state/running-gateway.js';
import { hubOption, wantsHub } from './hub/option.js';
import { stateOf } from './state-option.js';

const WATCH_SECONDS = 25;
const RECONNECT_MS = 1000;
const LISTED_CHARACTERS = 300;

interface ListOptions {
  all?: boolean;
  watch?: boolean;
  json?: boolean;
}

export function register(program: Command): void {
  const approvals = program
    .command('approvals')
    .description('decide the calls that are held for a person')
    .addOption(hubOption());
  approvals
    .command('list')
    .description('list the pending approvals')
    .option('--all', 'include those that are decided or have expired')
    .option('--watch', 'keep printing changes; meanwhile calls wait up to 45 s for a decision')
    .option('--json', 'print JSON; with --watch, one approval a line')
    .action((options: ListOptions, command: Command) =>
      (options.watch ? watch : list)(deskOf(command), options),
    );
  approvals
    .command('show <id>')
    .description('show a call whole, with what it would touch')
    .action(async (id: string, _options: unknown, command: Command) =>
      console.log(whole(await find(deskOf(command), id))),
    );

  const decision = (verb: string, description: string) =>
    approvals
      .command(`${verb} <id>`)
      .description(description)
      .option('--note <text>', 'why, for the audit')
      .action((id: string, options: { note?: string; session?: boolean }, command: Command) =>
        decide(deskOf(command), verb, id, options),
      );
  decision('approve', 'let the call run once').option('--session', 'let it run for the rest of its session');
  decision('reject', 'refuse the call; the agent is told the note');
  decision('revoke', 'withdraw a grant');
}

/** Sends a request to whoever keeps the approvals: this machine's gateway, or a hub. */
type Desk = <Reply>(path: string, body?: object) => Promise<Reply>;

function deskOf(command: Command): Desk {
  return async (path, body) =>
    wantsHub(command)
      ? (await import('./hub/access.js')).askHub(command, { path, body })
      : new RunningGateway(stateOf(command)).request('admin', path, body, 2000 * WATCH_SECONDS);
}

const fetchList = (desk: Desk, query: string) => desk<ApprovalList>(`/v1/approvals?${query}`);

async function list(desk: Desk, { all, json }: ListOptions): Promise<void> {
  const { approvals } = await fetchList(desk, `status=${all ? 'all' : 'pending'}`);
  if (json) console.log(JSON.stringify({ approvals }, undefined, 2));
  else
    console.log(approvals.map(summary).join('\n\n') || (all ? 'No approvals.' : 'No approvals are pending.'));
}

async function watch(desk: Desk, { all, json }: ListOptions): Promise<void> {
  const poll = (version: string) => fetchList(desk, `status=all&wait=${WATCH_SECONDS}&version=${version}`);
  let latest = await poll('');
  let seen = statuses(latest.approvals.filter(({ status }) => !all && status !== 'pending'));
  console.error('Watching. Decide in another terminal with: hookgate approvals approve ID');

  for (let isReachable = true; ;) {
    for (const approval of latest.approvals)
      if (seen.get(approval.id) !== approval.status)
        console.log(json ? JSON.stringify(approval) : `${summary(approval)}\n`);
    seen = statuses(latest.approvals);
    try {
      latest = await poll(latest.version);
      isReachable = true;
    } catch (error) {
      if (!(error instanceof HookgateError) || error.code !== 'unavailable') throw error;
      if (isReachable) console.error(`${printable(error.message)} Waiting for it to come back.`);
      isReachable = false;
      await sleep(RECONNECT_MS);
    }
  }
}

const statuses = (approvals: ListedApproval[]) => new Map(approvals.map(({ id, status }) => [id, status]));

async function find(desk: Desk, id: string): Promise<ApprovalRequest> {
  const approval = (await fetchList(desk, 'status=all')).approvals.find((each) => each.id === id);
  if (approval) return approval;
  throw new HookgateError(
    'not_found',
    `There is no approval ${id}. \`hookgate approvals list\` shows the ids.`,
  );
}

function whole(approval: ApprovalRequest): string {
  const { tool, subject, args, files, network, unknown } = approval;
  // The bar keeps a line of the agent's from passing for one of ours.
  const block = (title: string, text: string) => [
    `  ${title}:`,
    ...text.split('\n').map((line) => `  | ${line}`),
  ];
  const lines = [
    heading(approval),
    ...block(tool, subject),
    ...(args ? block('arguments', args) : []),
    ...files.map(({ op, path, recursive }) => `  ${op} ${path}${recursive ? ' and all below it' : ''}`),
    ...network.map(({ host, sends }) => `  ${sends ? 'send to' : 'contact'} ${host || 'an unknown host'}`),
    ...unknown.map(({ detail }) => `  unknown: ${detail}`),
    ...reasons(approval),
  ];
  return lines.map(printable).join('\n');
}

/** A person may have the id from the agent and have seen nothing else, so a warning comes before the grant. */
async function confirmWarnings(approval: ApprovalRequest): Promise<void> {
  if (approval.status !== 'pending' || approval.warnings.length === 0) return;
  process.stderr.write(`${whole(approval)}\nApprove it all the same? [y/N] `);
  const lines = createInterface({ input: process.stdin });
  const answer = await lines[Symbol.asyncIterator]().next();
  lines.close();
  if (answer.done || !/^y(?:es)?$/i.test(answer.value.trim()))
    throw new HookgateError('conflict', `Not approved. ${approval.id} is still pending.`);
}

async function decide(
  desk: Desk,
  verb: string,
  id: string,
  { note, session }: { note?: string; session?: boolean },
): Promise<void> {
  if (verb === 'approve' && process.stdin.isTTY) await confirmWarnings(await find(desk, id));
  const { ownUser } = await import('../support/own-user.js');
  const approval = await desk<ApprovalRequest>(`/v1/approvals/${encodeURIComponent(id)}/${verb}`, {
    by: ownUser(),
    note,
    scope: session ? 'session' : undefined,
  });
  console.log(summary(approval));
  if (verb === 'approve')
    console.log(
      `If the agent was refused, tell it to make the same call again before ${approval.expiresAt}.`,
    );
}

function heading({ id, status, requestedAt, user, host, cwd, machine }: ApprovalRequest): string {
  return `${id}  ${status}  ${requestedAt.slice(0, 19)}Z  ${user} on ${host}${machine ? ` at ${machine.name}` : ''} in ${cwd}`;
}

function reasons({ findings, warnings, decision, earlierRejection, machine }: ApprovalRequest): string[] {
  const signed = (what: string, given: ApprovalRequest['decision']) =>
    given ? [`  ${what} by ${given.by}${given.note ? `: ${given.note}` : ''}`] : [];
  return [
    ...findings.map(({ rule, reason }) => `  [${rule}] ${reason}`),
    ...(isReserved(findings) && !machine
      ? ["  Only the hub's administrators decide this one, with --hub."]
      : []),
    ...warnings.map((warning) => `  WARNING: ${warning}`),
    ...signed('rejected before', earlierRejection),
    ...signed(decision?.scope === 'session' ? 'granted for the session' : 'decided', decision),
  ];
}

function summary(approval: ApprovalRequest): string {
  const { id, tool, subject, args } = approval;
  const isWhole = subject.length <= LISTED_CHARACTERS && !args;
  return [
    heading(approval),
    `  ${tool}: ${subject.slice(0, LISTED_CHARACTERS)}`,
    ...(isWhole ? [] : [`  There is more to this call: hookgate approvals show ${id}`]),
    ...reasons(approval),
  ]
    .map(printable)
    .join('\n');
}
