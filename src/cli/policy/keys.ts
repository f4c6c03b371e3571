import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import type { Command } from 'commander';
import { HookgateError, messageOf } from '../../errors.js';
import type { ListedInvite } from '../../fleet/hub/invites.js';
import type { Fleet } from '../../fleet/hub/overview.js';
import { encodeKey, newPolicyKey, publicHalf, readKey } from '../../fleet/policy/keys.js';
import { checkKey } from '../../fleet/policy/publish.js';
import { verifyBundle } from '../../fleet/policy/signatures.js';
import { PATHS, type ReleaseList } from '../../fleet/protocol.js';
import { printable } from '../../support/printable.js';
import { askHub } from '../hub/access.js';
import { withHubOptions } from '../hub/option.js';
import { plural } from './report.js';

const NAMED_MACHINES = 10;

/** A machine trusts only the key in its invite, so one that was invited before there was a key takes no release. */
export async function warnOfAuditOnly(command: Command, { keyIsNew }: { keyIsNew: boolean }): Promise<void> {
  const { machines } = await askHub<Fleet>(command, { path: PATHS.fleet });
  const names = machines
    .filter(({ status, auditOnly = keyIsNew }) => status === 'active' && auditOnly)
    .map(({ name }) => name);
  if (names.length > 0)
    console.error(`Warning: ${plural(names.length, 'machine')} will NOT enforce the fleet's policy, having been invited before the hub had its key: ${printable(names.slice(0, NAMED_MACHINES).join(', '))}${names.length > NAMED_MACHINES ? ', …' : ''}
For each, make a new invite with \`hookgate hub invite\`, and run \`hookgate enroll\` there again. It keeps its records.`);
  if (!keyIsNew) return;
  const { invites } = await askHub<{ invites: ListedInvite[] }>(command, { path: '/v1/fleet/invites' });
  for (const { id } of invites)
    console.error(
      printable(
        `Warning: an earlier invite would enrol for audit only. Withdraw it: hookgate hub invites revoke ${id}`,
      ),
    );
}

function createKey(file: string): void {
  const key = newPolicyKey();
  try {
    writeFileSync(file, key.export({ type: 'pkcs8', format: 'pem' }), {
      mode: 0o600,
      flag: 'wx',
      flush: true,
    });
    writeFileSync(`${file}.pub`, publicHalf(key).export({ type: 'spki', format: 'pem' }));
  } catch (cause) {
    throw new HookgateError('unavailable', `Cannot write the key: ${messageOf(cause)}`, { cause });
  }
  console.log(`Wrote the private key ${file} and its public half ${file}.pub.
Keep the private key off the hub, out of repositories and away from agents, and back it up: a fleet has one key.`);
}

async function giveKey(file: string, _options: unknown, command: Command): Promise<void> {
  const list = await askHub<ReleaseList>(command, { path: PATHS.releases });
  if (!existsSync(file)) {
    if (list.policyKey)
      throw new HookgateError('conflict', `${file} does not exist, and this fleet has a policy key already.`);
    createKey(file);
  }
  const key = readKey(file);
  checkKey(list, key);
  await askHub(command, { path: PATHS.policyKey, body: { policyKey: encodeKey(key) } });
  console.log('The hub has the public key, and invites carry it from now on.');
  await warnOfAuditOnly(command, { keyIsNew: !list.policyKey });
}

async function verify(file: string, options: { key: string }): Promise<void> {
  const key = readKey(options.key);
  if (!existsSync(file)) throw new HookgateError('not_found', `${file} does not exist.`);
  try {
    await verifyBundle(readFileSync(file), key);
    console.log(`${file} is signed with this key, and unchanged since.`);
  } catch (error) {
    console.log(printable(`${file} cannot be trusted: ${messageOf(error)}`));
    process.exitCode = 1;
  }
}

export function registerKeys(policy: Command): void {
  withHubOptions(policy.command('key <file>'))
    .description(
      "give the hub the public half of the fleet's policy key, which is made if the file does not exist",
    )
    .action(giveKey);
  policy
    .command('verify <bundle>')
    .description("check an OPA bundle's signature; exits 1 if it does not hold")
    .requiredOption('--key <file>', 'the public key, in PEM')
    .action(verify);
}
