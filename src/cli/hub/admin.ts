import { Argument, Option, type Command } from 'commander';
import { HookgateError } from '../../errors.js';
import type { ListedInvite, NewInvite } from '../../fleet/hub/invites.js';
import type { Fleet } from '../../fleet/hub/overview.js';
import type { Token } from '../../fleet/hub/tokens.js';
import { parseInvite, PATHS, RINGS } from '../../fleet/protocol.js';
import { printable } from '../../support/printable.js';
import { askHub } from './access.js';
import { hubOption } from './option.js';
import { table } from '../table.js';

const INVITES = '/v1/fleet/invites';
const TOKENS = '/v1/fleet/tokens';

function subcommand(parent: Command, usage: string, description: string): Command {
  return parent.command(usage).description(description).addOption(hubOption());
}

function listing<Reply>(command: Command, path: string, show: (reply: Reply) => string): void {
  command.option('--json', 'print JSON').action(async ({ json, all }: { json?: boolean; all?: boolean }) => {
    const reply = await askHub<Reply>(command, { path, query: all ? { all: 'true' } : undefined });
    console.log(json ? JSON.stringify(reply, undefined, 2) : show(reply));
  });
}

function action(command: Command, path: string, done: string): void {
  command.action(async (id: string) => {
    await askHub(command, { path, id, body: {} });
    console.log(done);
  });
}

/** Machines choose their own names, so one that several have is refused. */
async function machineIdOf(command: Command, given: string): Promise<string> {
  const { machines } = await askHub<Fleet>(command, { path: PATHS.fleet, query: { all: 'true' } });
  if (machines.some(({ id }) => id === given)) return given;
  const ids = machines
    .filter(({ name, status }) => name === given && status !== 'revoked')
    .map(({ id }) => id);
  if (ids[0] && ids.length === 1) return ids[0];
  throw new HookgateError(
    'invalid_request',
    ids.length > 1
      ? `${ids.length} machines are named ${given}. Give the id of one, from \`hookgate hub machines\`.`
      : `No enrolled machine has the id or name ${given}. \`hookgate hub machines\` lists them.`,
  );
}

function showFleet({ machines, alerts }: Fleet): string {
  if (machines.length === 0) return 'No machine is enrolled. Make an invite with: hookgate hub invite';
  const rows = machines.map(
    ({ id, name, user, ring, release, auditOnly, hosts, lastContact, backlog, status, marks }) => [
      id,
      name,
      user,
      ring,
      release ? `${release.serial} (${release.revision})` : auditOnly ? 'audit only' : 'none',
      hosts.map((host) => `${host.name}:${host.status}`).join(' ') || 'none',
      lastContact,
      backlog,
      [status, ...marks].join(' '),
    ],
  );
  const head = ['ID', 'MACHINE', 'USER', 'RING', 'RELEASE', 'HOSTS', 'LAST CONTACT', 'BACKLOG', 'STATE'];
  if (alerts.length === 0) return table(head, rows);
  const alertRows = alerts.map(({ id, machineId, kind, message }) => [id, machineId, kind, message]);
  return `${table(head, rows)}\n\n${table(['ALERT', 'MACHINE', 'KIND', 'WHAT HAPPENED'], alertRows)}`;
}

function registerInvites(hub: Command): void {
  subcommand(hub, 'invite', 'print an invite for `hookgate enroll`')
    .addOption(new Option('--ring <ring>', 'the ring of its machines (default: all)').choices(RINGS))
    .option('--expires <span>', 'how long it can be used (default 24h)')
    .option('--reusable', 'for any number of machines, as with device management')
    .option('--short-lived <span>', 'for CI jobs and pods: each expires after this long without contact')
    .action(async ({ ring, expires, reusable, shortLived }: Record<string, unknown>, command: Command) => {
      const body = { ring, expires, reusable, shortLived };
      const { token } = await askHub<NewInvite>(command, { path: INVITES, body });
      console.log(token);
      if (!parseInvite(token).policyKey)
        console.error(`Warning: this invite enrols for audit only, because the hub has no policy key yet. Its machines will never
enforce a published policy. For that, run \`hookgate policy key FILE\` first, and then invite again.`);
    });

  const invites = hub.command('invites').description('list and withdraw invites');
  listing<{ invites: ListedInvite[] }>(
    subcommand(invites, 'list', 'those that can be used'),
    INVITES,
    (reply) =>
      table(
        ['ID', 'RING', 'KIND', 'USES', 'BY', 'EXPIRES'],
        reply.invites.map(({ id, ring, reusable, uses, createdBy, expiresAt }) => [
          id,
          ring,
          reusable ? 'reusable' : 'single-use',
          uses,
          createdBy,
          expiresAt,
        ]),
      ),
  );
  action(
    subcommand(invites, 'revoke <id>', 'withdraw one; its machines stay'),
    `${INVITES}/:id/revoke`,
    'Revoked.',
  );
}

function registerTokens(hub: Command): void {
  const token = hub.command('token').description("people's tokens");
  subcommand(token, 'create <name>', 'print a new token, which is shown only once')
    .addOption(new Option('--role <role>', 'what it may do (default: viewer)').choices(['viewer', 'admin']))
    .action(async (name: string, { role }: { role?: string }, command: Command) => {
      console.log((await askHub<{ token: string }>(command, { path: TOKENS, body: { name, role } })).token);
    });
  listing<{ tokens: Token[] }>(subcommand(token, 'list', 'those in force'), TOKENS, ({ tokens }) =>
    table(
      ['ID', 'NAME', 'ROLE', 'CREATED'],
      tokens.map(({ id, name, role, createdAt }) => [id, name, role, createdAt]),
    ),
  );
  action(
    subcommand(token, 'revoke <id>', 'revoke one, at once on every replica'),
    `${TOKENS}/:id/revoke`,
    'Revoked.',
  );
}

function registerMachines(hub: Command): void {
  const machines = subcommand(hub, 'machines', 'list machines and open alerts');
  listing(machines.option('--all', 'also those that expired over a day ago'), PATHS.fleet, showFleet);
  subcommand(hub, 'move <machine>', 'move a machine, by its id or name, to a ring')
    .addArgument(new Argument('<ring>').choices(RINGS))
    .action(async (machine: string, ring: string, _options: unknown, command: Command) => {
      const id = await machineIdOf(command, machine);
      await askHub(command, { path: '/v1/fleet/machines/:id/ring', id, body: { ring } });
      console.log(printable(`Moved ${id} to the ring "${ring}".`));
    });
  subcommand(hub, 'revoke <machine>', 'shut a machine out, by its id or name; its records stay').action(
    async (machine: string, _options: unknown, command: Command) => {
      const id = await machineIdOf(command, machine);
      await askHub(command, { path: '/v1/fleet/machines/:id/revoke', id, body: {} });
      console.log(printable(`Revoked ${id}. It goes on enforcing the release that it has.`));
    },
  );
}

export function registerAdministration(hub: Command): void {
  registerInvites(hub);
  registerMachines(hub);
  action(
    subcommand(hub, 'acknowledge <alert-id>', 'close an alert'),
    '/v1/fleet/alerts/:id/acknowledge',
    'Acknowledged.',
  );
  registerTokens(hub);
}
