import { describeAction } from '../facts/index.js';
import type { Settings } from './settings.js';

type CommandRule = Settings['commands'][number];

const NOWHERE = { cwd: '/', home: '/' };

function parsed(words: string[]) {
  const command = words.map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(' ');
  return describeAction({ tool: 'shell', command }, NOWHERE).commands.find(
    ({ program }) => program === words[0],
  );
}

/** The rule with its flags and options as the facts spell them. What `-f` means depends on the subcommand. */
function normalised(rule: CommandRule, subcommand: string[]): CommandRule {
  const start = [rule.program, ...subcommand.flatMap((words) => words.split(' '))];
  const flags = rule.flags.flatMap((flag) => {
    const command = parsed([...start, flag]);
    const hasValue = Object.values(command?.values ?? {}).some(Boolean);
    return command?.flags.length && !hasValue ? command.flags : flag;
  });
  const options = Object.entries(rule.options).map(([option, value]): [string, string] => [
    Object.keys(parsed([...start, option, 'value'])?.values ?? {})[0] ?? option,
    value,
  ]);
  return { ...rule, subcommand, flags, options: Object.fromEntries(options) };
}

/** Adds a copy of each rule that is written with `-rf` or `-n`, so that it also sees `-r --force` and `--namespace`. */
export function withEverySpelling(rules: CommandRule[]): CommandRule[] {
  const spelling = ({ flags, options }: CommandRule) => [...flags, ...Object.keys(options)].join(' ');
  return rules.flatMap((rule) => {
    const subcommands = rule.subcommand.length > 0 ? rule.subcommand.map((one) => [one]) : [[]];
    const copies = subcommands.map((subcommand) => normalised(rule, subcommand));
    return [rule, ...copies.filter((copy) => spelling(copy) !== spelling(rule))];
  });
}
