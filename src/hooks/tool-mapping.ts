import * as z from 'zod';

const argumentName = z.string().min(1);
const pathNames = z.union([argumentName, z.array(argumentName).min(1)]);

/** Each key but `as`, `shellType` and `language` says what the agent's tool calls that neutral argument. */
const mappingSchema = z.discriminatedUnion('as', [
  z.strictObject({
    as: z.literal('shell'),
    command: argumentName.default('command'),
    cwd: argumentName.optional(),
    shellType: z.enum(['bash', 'zsh', 'powershell']).optional(),
  }),
  z.strictObject({ as: z.enum(['read', 'write', 'delete', 'list']), path: pathNames.default('path') }),
  z.strictObject({
    as: z.literal('search'),
    path: pathNames.default('path'),
    include: argumentName.optional(),
  }),
  z.strictObject({ as: z.literal('patch'), patch: argumentName.default('patch') }),
  z.strictObject({ as: z.literal('fetch'), url: argumentName.default('url') }),
  z.strictObject({
    as: z.literal('code'),
    code: argumentName.default('code'),
    language: z.enum(['javascript', 'python']),
  }),
  z.strictObject({ as: z.literal('skill'), name: argumentName.default('name') }),
  z.strictObject({ as: z.literal('other') }),
]);

/** The `tools` setting of hookgate.yaml. */
export const toolsSettingSchema = z.strictObject({
  map: z.record(z.string(), mappingSchema).nullish().describe("Your own agent's tools, by name."),
  unmapped: z.enum(['pass', 'ask']).default('pass').describe('What to do about a tool that no table knows.'),
});

export type ToolsSetting = z.input<typeof toolsSettingSchema>;

export type ToolMapping = z.output<typeof mappingSchema>;
