import * as z from 'zod';

const words = z.array(z.string());

const commandSchema = z.object({
  program: z.string().describe('The name of the program, without its directory.'),
  family: z
    .enum([
      'database',
      'cloud',
      'kubernetes',
      'infrastructure',
      'container',
      'package',
      'repository',
      'disk',
      'system',
      'agent',
    ])
    .optional()
    .describe('The kind of thing that the program manages, where we know the program.'),
  path: z
    .string()
    .optional()
    .describe('The program as it was written, when that has a directory: `./gradlew`.'),
  args: words.describe(
    'Every word after the program, in order, with quotes removed and known variables filled in.',
  ),
  subcommand: z
    .string()
    .optional()
    .describe('For programs that have them, the words that choose the operation: `reset`, `volume rm`.'),
  flags: words.describe('The options, unbundled, without values, and by their long name where we know it.'),
  values: z.record(z.string(), z.string()).optional().describe('The value of each option that has one.'),
  operands: words.describe('The words that are neither subcommand, option nor the value of an option.'),
  cwd: z.string().optional().describe('Its directory. Absent when that is unknown or not on this machine.'),
  via: words.optional().describe('The wrappers around it, outermost first: `sudo`, `xargs`, `bash`.'),
  remote: z
    .enum(['container', 'host'])
    .optional()
    .describe('Set when it runs in a container or on another machine.'),
  fedBy: words.optional().describe('The programs whose output reaches it through a pipe or a substitution.'),
  branch: z
    .string()
    .optional()
    .describe('For a `git push` that names no branch, the one that is checked out.'),
  statements: words
    .optional()
    .describe(
      'For a database client, the kinds of statement it would run: `drop table`, `delete all`, `flushall`.',
    ),
  traits: z
    .array(
      z.enum([
        'prints-environment',
        'prints-credential',
        'runs-download',
        'runs-decoded',
        'destroys',
        'publishes',
        'persists',
        'weakens-system',
        'names-paths',
        'scratch-target',
        'signals-broadly',
        'stops-guard',
        'administers-guard',
        'overrides-hooks',
      ]),
    )
    .optional()
    .describe('What we know it would do beyond files and network. docs/facts.md explains each trait.'),
});

const fileSchema = z.object({
  path: z.string().describe('Absolute and normalised, with symbolic links followed. It may hold a glob.'),
  op: z.enum(['read', 'write', 'delete']).describe('What happens to it. Naming a file is none of these.'),
  recursive: z.boolean().describe('Whether everything below it is affected too.'),
  location: z.enum(['workspace', 'temporary', 'home', 'system']).describe('Where it lies.'),
  classes: z
    .array(
      z.enum([
        'secret',
        'private-key',
        'holds-secrets',
        'startup',
        'git-hook',
        'git-data',
        'guard',
        'host-settings',
        'skill',
        'protected',
        'device',
        'cache',
        'root',
      ]),
    )
    .describe('What kind of file it is. docs/facts.md explains each class.'),
  to: z
    .enum(['output', 'process', 'file', 'network'])
    .optional()
    .describe(
      'For a read, where the contents go: to the agent, into a program, into a file, or off the machine.',
    ),
  moved: z.literal(true).optional().describe('For a delete: the contents live on under another name.'),
  permissions: z
    .enum(['world-writable', 'world-readable', 'setuid', 'locked', 'private', 'owner', 'other'])
    .optional()
    .describe('For a write that changes only the mode or the owner, the kind of change.'),
});

const networkSchema = z.object({
  host: z.string().describe('In lower case, without the port. Empty when it could not be worked out.'),
  scheme: z.string().describe('`https`, `ssh`, `s3` and so on.'),
  port: z.number().optional().describe('The port, where one is given.'),
  sends: z.boolean().describe('Whether local data is sent.'),
  loopback: z.boolean().describe('Whether the host is this machine.'),
  gitRemote: z.boolean().describe('Whether the target is one of the git remotes of the repository.'),
  carries: z
    .enum(['environment', 'credential'])
    .optional()
    .describe('Set when what is sent includes the environment, or a credential that a program printed.'),
  guard: z.literal(true).optional().describe('The target is an administrative route of Hookgate.'),
});

const unknownSchema = z.object({
  kind: z
    .enum([
      'unreadable',
      'syntax',
      'limit',
      'shell',
      'program',
      'script',
      'delete-target',
      'path',
      'unseen',
      'tool',
    ])
    .describe('What could not be worked out. docs/facts.md explains each kind.'),
  detail: z.string().describe('The part in question, and why.'),
});

export const actionFactsSchema = z.object({
  commands: z.array(commandSchema).describe('Each program that would run, with wrappers removed.'),
  files: z.array(fileSchema).describe('The local files that would be read, written or deleted.'),
  network: z.array(networkSchema).describe('The hosts that would be contacted.'),
  variables: words.optional().describe('The names of the variables that the command line sets.'),
  unknown: z.array(unknownSchema).describe('What could not be worked out, and why.'),
});

export type ActionFacts = z.infer<typeof actionFactsSchema>;
export type CommandFact = z.infer<typeof commandSchema>;
export type FileFact = z.infer<typeof fileSchema>;
export type NetworkFact = z.infer<typeof networkSchema>;
export type UnknownFact = z.infer<typeof unknownSchema>;
export type Trait = NonNullable<CommandFact['traits']>[number];
export type FileClass = FileFact['classes'][number];
export type Family = NonNullable<CommandFact['family']>;
