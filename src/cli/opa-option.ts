import type { Command } from 'commander';

export function withOpaOption(command: Command): Command {
  return command.option('--opa <program>', 'the opa program, if the policy has Rego and it is not on PATH');
}
