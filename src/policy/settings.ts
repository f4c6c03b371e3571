import * as z from 'zod';

export const REASONING_EFFORTS = ['none', 'low', 'medium', 'high', 'max'] as const;

// A key with nothing under it, as when all of its items are commented out, means the same as no key.
const list = <Item extends z.ZodType>(item: Item, description: string) =>
  z
    .preprocess((value) => value ?? [], z.array(item))
    .default([])
    .describe(description);
const table = <Entry extends z.ZodType>(key: z.ZodString, entry: Entry, description: string) =>
  z
    .preprocess((value) => value ?? {}, z.record(key, entry))
    .default({})
    .describe(description);
const section = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.preprocess((value) => value ?? {}, z.strictObject(shape)).prefault({});

/** Letter case is not part of a keyword's meaning. */
export const keyword = <const Word extends string>(words: readonly Word[]) =>
  z.preprocess((value) => (typeof value === 'string' ? value.toLowerCase() : value), z.enum(words));

const text = z.string().trim().min(1);
const pattern = text.toLowerCase();
const ruleName = z.string().regex(/^[a-z][a-z0-9_]*$/, 'a rule name has lower-case letters, digits and _');
const variable = z.string().regex(/^[A-Za-z_]\w*$/, 'not the name of an environment variable');
const header = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, 'not the name of a header');
const path = text.regex(/^(\/|~(\/|$)|\*\*\/)/, 'a path starts with /, ~/ or **/');
const literalPath = path.regex(/^[^*]*$/, 'give a file or a directory, without *');
const program = text.regex(
  /^(\.\/\S+|[^\s/]+)$/,
  'give the name of the program alone, or a path that starts with ./',
);
const flag = text.regex(/^-[^=\s]+$/, 'a flag starts with - and has no value: put values under `options`');
const word = z.union([text, z.number().transform(String), z.boolean().transform(String)]);

/** Rules see these under their neutral names, so blocking a host's own would block nothing. */
export const NEUTRAL_NAMES = new Map(
  Object.entries({
    bash: 'shell',
    edit: 'write',
    glob: 'list',
    grep: 'search',
    webfetch: 'fetch',
    web_fetch: 'fetch',
    apply_patch: 'patch',
    run_shell_command: 'shell',
    read_file: 'read',
    write_file: 'write',
  }),
);

const toolName = pattern
  .refine((name) => !name.startsWith('mcp__'), 'MCP tools go under mcp.blocked, as server or server/tool')
  .refine((name) => !NEUTRAL_NAMES.has(name), {
    error: ({ input }) =>
      `write ${NEUTRAL_NAMES.get(String(input))}, which is this tool's name on every host`,
  });

const host = pattern
  .regex(
    /^(\*|(\*\.)?[^\s/:*@]+|[\da-f]*:[\da-f]*:[\da-f:.]*)$/,
    'give a host name such as example.com or *.example.com, without scheme, port or path',
  )
  .transform((name) =>
    name.includes(':')
      ? name
      : name
          .replace(/[^*.].*/, (domain) => URL.parse(`https://${domain}`)?.hostname ?? domain)
          .replace(/\.$/, ''),
  );

const origin = z
  .url({ protocol: /^https$/, error: 'give an https:// address' })
  .transform((address) => new URL(address))
  .transform((url) => url.origin + url.pathname.replace(/\/?$/, '/'));

const commandRule = z.strictObject({
  name: ruleName.describe('Names the rule in findings, `rules` and `exceptions`.'),
  program,
  subcommand: z
    .union([text.transform((one) => [one]), z.array(text)])
    .default([])
    .describe('Any one of these.'),
  flags: list(flag, 'All of these are given.'),
  options: table(flag, word, 'Each of these options has a value that matches. `*` stands for any text.'),
  args: list(word, 'Each of these matches some argument. `*` stands for any text.'),
  effect: keyword(['deny', 'ask', 'allow']).default('deny'),
  reason: text,
  advice: text.optional().describe('What to do instead.'),
});

const exception = z
  .strictObject({
    rule: ruleName,
    owner: text.describe('Who answers for it.'),
    reason: text,
    expires: z
      .union(
        [z.iso.date(), z.iso.datetime({ offset: true })],
        'give a date such as 2030-01-31, or a time such as 2030-01-31T18:00:00Z',
      )
      .describe('A date means the end of that day in UTC.'),
    user: text.optional(),
    workspace: literalPath.optional().describe('That directory, or one below it.'),
    command: text.optional().describe('A program and the words that its arguments start with.'),
    path: literalPath.optional().describe('That file, or everything below that directory.'),
  })
  .refine(
    (entry) => entry.user ?? entry.workspace ?? entry.command ?? entry.path,
    'an exception needs a scope: user, workspace, command or path',
  );

const ruleEffect = keyword(['deny', 'ask']);
const mode = keyword(['enforce', 'monitor', 'off']);
const ruleSetting = z.union(
  [
    ruleEffect.transform((effect) => ({ effect })),
    mode.transform((chosen) => ({ mode: chosen })),
    z.strictObject({ effect: ruleEffect.optional(), mode: mode.optional() }),
  ],
  'expected deny, ask, monitor, enforce or off, or {effect, mode}',
);

/** `policy.yaml`. Rules read it as `data.hookgate.settings`. */
export const settingsSchema = z.strictObject({
  mode: keyword(['enforce', 'monitor'])
    .default('enforce')
    .describe('`monitor` records findings and interrupts nothing.'),
  rules: table(ruleName, ruleSetting, 'A different effect or mode for a rule.'),
  tools: section({ blocked: list(toolName, 'Tool names. `*` stands for any text.') }),
  mcp: section({
    blocked: list(pattern, 'MCP servers, or single tools as server/tool. `*` stands for any text.'),
    allowed: list(pattern, 'When there are any, all other MCP servers and tools are refused.'),
  }),
  paths: section({
    protected: list(path, 'Paths and globs that the agent may not change.'),
    scratch: list(path, 'Paths and globs that count as temporary.'),
  }),
  hosts: section({
    allowed: list(host, 'Hosts that are trusted with data.'),
    blocked: list(host, 'Hosts that may not be contacted.'),
    unlisted: keyword(['pass', 'ask', 'deny'])
      .default('pass')
      .describe('For any other host but loopback and git remotes.'),
  }),
  skills: section({
    blocked: list(pattern, 'Skills, as name or bundle/name. `*` stands for any text.'),
    origins: list(origin, 'When there are any, skills are downloaded only from below these addresses.'),
  }),
  environment: section({
    set: table(
      variable,
      z.union([z.string(), z.number().transform(String), z.boolean().transform(String)]),
      'Set for every command.',
    ),
    remove: list(variable, 'Removed for every command that has no grant.'),
    withholdCredentials: z
      .boolean()
      .default(false)
      .describe('Removes every credential variable that is not granted.'),
    grants: table(program, z.array(variable), 'The variables that each program keeps.'),
  }),
  chat: section({
    headers: table(
      header,
      z.string(),
      'Added to model requests. {user}, {host}, {workspace} and {session} are filled in.',
    ),
    maxOutputTokens: z.int().positive().optional(),
    maxReasoningEffort: keyword(REASONING_EFFORTS).optional(),
  }),
  commands: list(commandRule, 'Rules about commands.'),
  exceptions: list(exception, 'Each relaxes one rule, in one scope, until it expires.'),
  fleet: z
    .strictObject({
      reservedApprovals: list(
        z.union([ruleName, z.literal('*')], 'give the name of a rule, or "*"'),
        "Rules whose asks only the hub's administrators may approve. `*` stands for all.",
      ),
      breakGlass: keyword(['local', 'all', 'forbidden'])
        .default('local')
        .describe("What break-glass sets aside: the machine's own policy, this one too, or nothing."),
    })
    .nullish()
    .describe('Takes effect when this policy is published to a fleet.'),
});

export type Settings = Omit<z.output<typeof settingsSchema>, 'rules'> & {
  rules: Record<string, { effect?: 'deny' | 'ask'; mode?: 'enforce' | 'monitor' | 'off' }>;
};
export type Exception = Settings['exceptions'][number];

/** Hookgate's own variables stay out of commands whatever the settings. */
export const ALWAYS_ENFORCED = 'own_variables';

export function modeOf({ mode: general, rules }: Settings, rule: string) {
  return rule === ALWAYS_ENFORCED ? 'enforce' : (rules[rule]?.mode ?? general);
}

/** For editors. */
export const settingsJsonSchema = () => z.toJSONSchema(settingsSchema, { target: 'draft-7', io: 'input' });
