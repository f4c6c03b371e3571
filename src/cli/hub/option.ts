import { existsSync } from 'node:fs';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { DATABASE_FILE } from '../../audit/files.js';
import { HUB_ADDRESS_FILE } from '../../fleet/hub/address.js';
import { stateOf } from '../state-option.js';

export interface HubOptions {
  /** `true` is `--hub` without an address. */
  hub?: string | true;
  database?: string;
}

function parseAddress(text: string): string {
  if (/^https?:\/\//i.test(text)) return text;
  throw new InvalidArgumentError(
    'Give an address such as https://hub.example.com, or put --hub last to leave the address out.',
  );
}

export const hubOption = () =>
  new Option(
    '--hub [url]',
    "use a hub, with your token in HOOKGATE_HUB_TOKEN (default HOOKGATE_HUB_URL, or this state directory's)",
  ).argParser(parseAddress);

export const databaseOption = () =>
  new Option('--database <url>', "the hub's PostgreSQL, as postgres://…").env('HOOKGATE_DATABASE_URL');

export const withHubOptions = (command: Command) =>
  command.addOption(hubOption()).addOption(databaseOption());

export const hasDatabaseFlag = (command: Command) =>
  command.getOptionValueSourceWithGlobals('database') === 'cli';

/** For a command that works on a gateway or a hub. Where there are both, only a flag means the hub. */
export function wantsHub(command: Command): boolean {
  const { hub, database } = command.optsWithGlobals<HubOptions>();
  if (hub || hasDatabaseFlag(command)) return true;
  const state = stateOf(command);
  if (existsSync(state.file(DATABASE_FILE))) return false;
  return Boolean(process.env.HOOKGATE_HUB_URL || database || state.read(HUB_ADDRESS_FILE));
}
