import type { CommandFact, FileFact } from '../facts/schema.js';
import type { Finding } from '../hooks/finding.js';
import type { PolicyInput } from './input.js';

/** Each part costs an evaluation. A call with more is left to the host's prompt. */
const MAX_PARTS = 64;

/** Wrappers that change neither what runs nor as whom. Any other, such as `sudo`, needs an allow of its own. */
const PLAIN_WRAPPERS = new Set(['bash', 'sh', 'zsh', 'time', 'timeout', 'nice', 'command']);

function wrappersOf({ via = [], cwd }: CommandFact): CommandFact[] {
  return via
    .filter((name) => !PLAIN_WRAPPERS.has(name))
    .map((program) => ({ program, args: [], flags: [], operands: [], cwd }));
}

/** An allowed command may read the project's ordinary files. */
function comesWithCommand(file: FileFact): boolean {
  return file.op === 'read' && file.location === 'workspace' && file.classes.length === 0;
}

/**
 * Whether allow rules cover every part of a call. A rule only says "allow", not what it allows, so each command,
 * file and host is put to the policy alone: `npm test; rm x` is allowed only if `npm test` and `rm x` both are.
 */
export async function isCovered(
  input: PolicyInput,
  allowsFor: (part: PolicyInput) => Promise<Finding[]>,
): Promise<boolean> {
  const byNameOnly = input.commands.length + input.files.length + input.network.length === 0;
  if (input.unknown.some(({ kind }) => kind !== 'tool' || !byNameOnly)) return false;
  if (input.requests?.some(({ resourceType }) => resourceType === '*' || resourceType === 'plugin'))
    return false;

  const nothing = { ...input, commands: [], files: [], network: [] };
  const runsCommands = input.commands.length > 0;
  const parts: PolicyInput[] = [
    ...[...input.commands, ...input.commands.flatMap(wrappersOf)].map((command) => ({
      ...nothing,
      commands: [command],
    })),
    ...input.files
      .filter((file) => !(runsCommands && comesWithCommand(file)))
      .map((file) => ({ ...nothing, files: [file] })),
    ...input.network
      .filter((target) => !(runsCommands && target.gitRemote))
      .map((target) => ({ ...nothing, network: [target] })),
  ];
  if (parts.length > MAX_PARTS) return false;

  // A rule such as `every command in input.commands {…}` also holds where there is no command, and so for any
  // file, host or tool. What allows a call with nothing in it is therefore no evidence about a part.
  const blank = { ...nothing, tool: input.tool === 'shell' ? 'shell' : '', mcp: undefined, skill: undefined };
  const vacuous = new Set((await allowsFor(blank)).map(({ rule }) => rule));
  const verdicts = await Promise.all(
    (byNameOnly ? [input] : parts).map(async (part) =>
      (await allowsFor(part)).some(({ rule }) => !vacuous.has(rule)),
    ),
  );
  return verdicts.every(Boolean);
}
