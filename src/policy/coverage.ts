import type { CommandFact, FileFact } from '../facts/schema.js';
import type { Finding } from '../hooks/finding.js';
import type { PolicyInput } from './input.js';

type Parts = Pick<PolicyInput, 'commands' | 'files' | 'network'>;

/** Each part costs an evaluation. A call with more is left to the host's prompt. */
const MAX_PARTS = 64;

/** Wrappers that change neither what runs nor as whom. Any other, such as `sudo`, needs an allow of its own. */
const PLAIN_WRAPPERS = new Set(['bash', 'sh', 'zsh', 'time', 'timeout', 'nice', 'command']);

const SYSTEM_PROGRAM = /^(\/usr(\/local)?|\/opt\/homebrew)?\/bin\/[^/]+$/;

const NO_PARTS: Parts = { commands: [], files: [], network: [] };
const bareCommand = (program: string): CommandFact => ({ program, args: [], flags: [], operands: [] });

/** One part of each kind that no rule would pick out. */
const DECOYS: Parts = {
  commands: [bareCommand('')],
  files: [{ path: '', op: 'delete', recursive: true, location: 'system', classes: ['secret'] }],
  network: [{ host: '', scheme: '', sends: true, loopback: false, gitRemote: false }],
};

/** An allowed command may read the project's ordinary files. */
function comesWithCommand(file: FileFact): boolean {
  return file.op === 'read' && file.location === 'workspace' && file.classes.length === 0;
}

/** `./npm` is not the `npm` that a rule means, so a rule has to allow it as `./npm`. */
function underItsRealName(command: CommandFact): CommandFact {
  return command.path === undefined || SYSTEM_PROGRAM.test(command.path)
    ? command
    : { ...command, program: command.path };
}

function partsOf({ commands, files, network }: PolicyInput): Parts {
  if (commands.length === 0) return { commands, files, network };
  const wrappers = commands.flatMap(({ via = [] }) => via.filter((name) => !PLAIN_WRAPPERS.has(name)));
  return {
    commands: [...commands.map(underItsRealName), ...wrappers.map(bareCommand)],
    files: files.filter((file) => !comesWithCommand(file)),
    network: network.filter(({ gitRemote }) => !gitRemote),
  };
}

/**
 * Whether allow rules cover every part of a call. A rule only says "allow", not what it allows, so each command,
 * file and host is put to the policy alone: `npm test; rm x` is allowed only if `npm test` and `rm x` both are.
 */
export async function isCovered(
  input: PolicyInput,
  allowsFor: (part: PolicyInput) => Promise<Finding[]>,
): Promise<boolean> {
  const parts = partsOf(input);
  const count = parts.commands.length + parts.files.length + parts.network.length;
  if (count > MAX_PARTS || input.unknown.some(({ kind }) => kind !== 'tool' || count > 0)) return false;
  if (input.requests?.some(({ resourceType }) => resourceType === '*' || resourceType === 'plugin'))
    return false;

  const rulesAllowing = async (only: Partial<Parts>) =>
    (await allowsFor({ ...input, ...NO_PARTS, ...only })).map(({ rule }) => rule);

  // A rule that allows anything at all from this caller and tool covers the whole call.
  const [blanket, whole] = await Promise.all([rulesAllowing(DECOYS), allowsFor(input)]);
  if (whole.some(({ rule }) => blanket.includes(rule))) return true;
  // A variable such as PATH or NODE_OPTIONS can make any command run other code.
  if (count === 0 || input.variables) return false;

  for (const kind of ['commands', 'files', 'network'] as const) {
    if (parts[kind].length === 0) continue;
    // `every command in input.commands {…}` holds for a file alone, without being about files. The decoy shows that.
    const indifferent = await rulesAllowing({ [kind]: DECOYS[kind] });
    const answers = await Promise.all(parts[kind].map((part) => rulesAllowing({ [kind]: [part] })));
    if (!answers.every((rules) => rules.some((rule) => !indifferent.includes(rule)))) return false;
  }
  return true;
}
