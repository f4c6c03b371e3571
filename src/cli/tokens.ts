import type { Command } from 'commander';
import { ownUser } from '../support/own-user.js';
import { RunningGateway } from '../state/running-gateway.js';
import type { UserToken } from '../state/user-tokens.js';
import { stateOf } from './state-option.js';
import { table } from './table.js';

/** These commands are usually run as the gateway's user, through sudo. */
const author = () => process.env.SUDO_USER || ownUser();

const request = <Reply>(command: Command, path: string, body?: object) =>
  new RunningGateway(stateOf(command)).request<Reply>('admin', `/v1/tokens${path}`, body);

export function register(program: Command): void {
  const tokens = program.command('tokens').description('manage the agent tokens that each prove one user');
  tokens
    .command('issue')
    .description('print a new token, which the user gives to `hookgate login`')
    .argument('<user>', 'the name that records and rules will see')
    .action(async (user: string, _options: unknown, command: Command) => {
      const { id, token } = await request<UserToken & { token: string }>(command, '', { user, by: author() });
      console.error(`Token ${id}, for ${user}. It is not shown again:`);
      console.log(token);
    });
  tokens
    .command('list')
    .description('list the tokens that were issued')
    .option('--json', 'print JSON')
    .action(async ({ json }: { json?: boolean }, command: Command) => {
      const reply = await request<{ tokens: UserToken[] }>(command, '');
      const rows = reply.tokens.map(({ id, user, issuedAt, revokedAt = '' }) => [
        id,
        user,
        issuedAt,
        revokedAt,
      ]);
      console.log(
        json ? JSON.stringify(reply, undefined, 2) : table(['ID', 'USER', 'ISSUED', 'REVOKED'], rows),
      );
    });
  tokens
    .command('revoke')
    .description("end one token, or all of a user's; their agents' calls are refused from then on")
    .argument('<id-or-user>')
    .action(async (name: string, _options: unknown, command: Command) => {
      const path = `/${encodeURIComponent(name)}/revoke`;
      const reply = await request<{ tokens: UserToken[] }>(command, path, { by: author() });
      for (const { id, user } of reply.tokens) console.log(`Revoked ${id}, for ${user}.`);
    });
}
