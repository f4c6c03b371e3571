import { Option, type Command } from 'commander';

export const hubOption = () =>
  new Option(
    '--hub [url]',
    "use a hub, with your token in HOOKGATE_HUB_TOKEN (default HOOKGATE_HUB_URL, or this state directory's)",
  );

export const wantsHub = (command: Command) => Boolean(command.optsWithGlobals<{ hub?: string | true }>().hub);
