import { Option, type Command } from 'commander';
import type { ListedInvite, NewInvite } from '../fleet/hub/invites.js';
import type { Fleet } from '../fleet/hub/overview.js';
import type { Token } from '../fleet/hub/tokens.js';
import { askHub } from './hub-access.js';
import { table } from './table.js';

const INVITES = '/v1/fleet/invites';
const TOKENS = '/v1/fleet/tokens';

function subcommand(parent: Command, usage: string, description: string): Command {
  return parent
    .command(usage)
    .description(description)
    .addOption(
      new Option('--hub <url>', 'a hub elsewhere, with your token in HOOKGATE_HUB_TOKEN').env(
        'HOOKGATE_HUB_URL',
      ),
    );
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

function showFleet({ machines, alerts }: Fleet): string {
  const rows = machines.map(
    ({ id, name, user, ring, release, hosts, lastContact, backlog, status, marks }) => [
      id,
      name,
      user,
      ring,
      release ? `${release.serial} (${release.revision})` : 'none',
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
    .option('--ring <ring>', 'canary, or all (the default)')
    .option('--expires <span>', 'how long it can be used (default 24h)')
    .option('--reusable', 'for any number of machines, as with device management')
    .option('--short-lived <span>', 'for CI jobs and pods: each expires after this long without contact')
    .action(async ({ ring, expires, reusable, shortLived }: Record<string, unknown>, command: Command) => {
      const body = { ring, expires, reusable, shortLived };
      const { token } = await askHub<NewInvite>(command, { path: INVITES, body });
      console.log(token);
      if (!token.includes('.'))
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
    .option('--role <role>', 'viewer (the default) or admin')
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

export function registerAdministration(hub: Command): void {
  registerInvites(hub);
  const machines = subcommand(hub, 'machines', 'list machines and open alerts');
  listing(machines.option('--all', 'also those that expired over a day ago'), '/v1/fleet', showFleet);
  subcommand(hub, 'move <machine-id> <ring>', 'move a machine to a ring: canary or all').action(
    async (id: string, ring: string, _options: unknown, command: Command) => {
      await askHub(command, { path: '/v1/fleet/machines/:id/ring', id, body: { ring } });
      console.log('Moved.');
    },
  );
  action(
    subcommand(hub, 'revoke <machine-id>', 'shut a machine out; its records stay'),
    '/v1/fleet/machines/:id/revoke',
    'Revoked.',
  );
  action(
    subcommand(hub, 'acknowledge <alert-id>', 'close an alert'),
    '/v1/fleet/alerts/:id/acknowledge',
    'Acknowledged.',
  );
  registerTokens(hub);
}
