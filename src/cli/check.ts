import { homedir } from 'node:os';
import type { Command } from 'commander';
import { findWorkspace } from '../facts/index.js';
import type { CommandFact, FileFact, NetworkFact } from '../facts/schema.js';
import { readEnrolment } from '../fleet/sidecar/enrolment.js';
import { ownUser } from '../support/own-user.js';
import type { Verdict } from '../policy/index.js';
import { judgeOfState } from '../policy/status.js';
import { printable } from '../support/printable.js';
import { RunningGateway } from '../state/running-gateway.js';
import type { StateDirectory } from '../state/directory.js';
import { withOpaOption } from './opa-option.js';
import { stateOf } from './state-option.js';

interface Options {
  json?: boolean;
  policy?: string;
  opa?: string;
}

type Explanation = Pick<Verdict, 'effect' | 'findings' | 'input'>;

const MAX_WORD = 80;

const MEANINGS = {
  deny: 'the call would be refused',
  ask: 'a person would be asked first',
  allow: "a rule would answer the host's prompt with yes",
  pass: "no rule objects, so the host's own permissions apply",
};

export function register(program: Command): void {
  withOpaOption(program.command('check'))
    .description('explain the verdict for a shell command, which is never run')
    .argument('<command>', 'the whole command, in quotes')
    .option('--json', 'print the effect, the findings and what the policy saw')
    .option('--policy <dir>', "judge by this policy instead of the gateway's")
    .showHelpAfterError("Put the command in quotes, as in: hookgate check 'rm -rf build'")
    .action(check);
}

async function verdictOn(command: string, state: StateDirectory, options: Options): Promise<Explanation> {
  const place = { cwd: process.cwd(), home: homedir() };
  const claim = { host: 'cli', user: ownUser(), ...place, workspace: findWorkspace(place) };
  // The policy of a shared gateway is in a state directory that this account cannot read.
  if (state.sharedDirectory && options.policy === undefined)
    return new RunningGateway(state).request('agent', '/v1/check', {
      ...claim,
      tool: 'shell',
      args: { command },
    });
  const fleet = readEnrolment(state) && (await import('../fleet/policy/index.js')).FleetPolicy;
  const judge = await judgeOfState(state, options, await fleet?.open(state));
  return judge.action({ tool: 'shell', command }, { ...claim, userProven: false });
}

async function check(text: string, options: Options, command: Command): Promise<void> {
  const verdict = await verdictOn(text, stateOf(command), options);
  const { effect, findings, input } = verdict;
  if (options.json) console.log(JSON.stringify({ effect, findings, input }, null, 2));
  else console.log(explain(verdict).map(printable).join('\n'));
  process.exitCode = effect === 'deny' || effect === 'ask' ? 1 : 0;
}

function explain({ effect, findings, input }: Explanation): string[] {
  const section = (title: string, lines: string[]) =>
    lines.length > 0 ? ['', title, ...lines.map((line) => `  ${line}`)] : [];
  const rules = findings.flatMap((finding) => [
    `${finding.rule} (${finding.effect}${finding.source ? ", the fleet's" : ''}${finding.approver ? ', approved only at the hub' : ''}${finding.waiver ? `, waived: ${finding.waiver.kind}` : ''}): ${finding.reason}`,
    ...(finding.advice ? [`  Instead: ${finding.advice}`] : []),
  ]);
  return [
    `${effect}: ${MEANINGS[effect]}`,
    ...section('Rules', rules),
    ...section(
      'Commands',
      input.commands.map((each) => commandLine(each, input.cwd)),
    ),
    ...section('Files', input.files.map(fileLine)),
    ...section('Network', input.network.map(networkLine)),
    ...section(
      'Not worked out',
      input.unknown.map(({ kind, detail }) => `${kind}: ${detail}`),
    ),
    '',
    `Workspace: ${input.workspace ?? 'none, since this directory is the home directory or above it'}`,
  ];
}

function withNotes(text: string, notes: (string | false | undefined)[]): string {
  const given = notes.filter(Boolean);
  return given.length > 0 ? `${text}  (${given.join(', ')})` : text;
}

function commandLine(
  { program, args, cwd, via, remote, traits = [] }: CommandFact,
  startedIn: string,
): string {
  const words = args
    .map((word) => (word.length > MAX_WORD ? `${word.slice(0, MAX_WORD)}…` : word))
    .map((word) => (/^\S+$/.test(word) ? word : `'${word}'`));
  return withNotes([program, ...words].join(' '), [
    via && `through ${via.join(' and ')}`,
    remote && (remote === 'host' ? 'on another machine' : 'in a container'),
    cwd !== undefined && cwd !== startedIn && `in ${cwd}`,
    ...traits,
  ]);
}

function fileLine({ op, path, location, recursive, classes, to, moved, permissions }: FileFact): string {
  return withNotes(`${op.padEnd(6)} ${path}`, [
    location,
    recursive && 'recursive',
    ...classes,
    to && `to ${to}`,
    moved && 'moved',
    permissions && `permissions: ${permissions}`,
  ]);
}

function networkLine({ scheme, host, port, sends, loopback, gitRemote }: NetworkFact): string {
  return withNotes(`${scheme}://${host || '?'}${port ? `:${port}` : ''}`, [
    sends && 'sends data',
    loopback && 'this machine',
    gitRemote && 'git remote',
  ]);
}
