import * as z from 'zod';

// Not `z.record`, which drops a `__proto__` key: a secret under one would pass as a result that needs no change.
const object = z
  .unknown()
  .refine((value) => Object.prototype.toString.call(value) === '[object Object]', 'expected an object')
  .meta({ type: 'object' }) as z.ZodType<Record<string, unknown>>;
const shellType = z.enum(['bash', 'zsh', 'powershell']);

const task = { taskId: z.string().optional(), workspace: z.string().optional() };
const call = {
  tool: z.string().min(1),
  taskId: z.string(),
  callId: z.string(),
  workspace: z.string().optional(),
};
const args = z.unknown().optional();

const chatRequest = z.object({ ...task, modelAlias: z.string().optional(), model: object.optional() });

const skillLoad = z.object({
  bundleName: z.string(),
  skillName: z.string(),
  skillDirectory: z.string().optional(),
  source: z.enum(['installed', 'config', 'mounted', 'builtin', 'plugin']).optional(),
  frontmatter: object,
});

const skillInstall = z.object({
  source: z.enum(['directory', 'zip', 'url', 'registry']),
  path: z.string().optional(),
  url: z.string().optional(),
  skillRelPath: z.string().optional(),
  force: z.boolean().optional(),
  customName: z.string().optional(),
});

const permissionRequest = z.object({
  resourceType: z.enum(['file', 'network', 'skill', 'plugin', '*']),
  action: z.enum(['read', 'write', 'execute', 'access', '*']),
  resourcePath: z.string(),
});

const explanation = { message: z.string().optional(), metadata: object.optional() };
const deny = z.object(explanation).optional();
const verdict = z.object({ operation: z.enum(['allow', 'deny']), ...explanation });
const result = z.object({
  status: z.enum(['success', 'error']),
  result: z.string(),
  resultObject: object.optional(),
});
const nothing = z.object({});

// `instanceof` would turn away a schema made with a plugin's own copy of zod.
const zodObjectSchema = z.custom<z.ZodObject>(
  (value) =>
    (value as z.ZodType | undefined)?.type === 'object' &&
    typeof (value as z.ZodType).safeParse === 'function',
  'expected a Zod 4 object schema',
);

/** The input and output of each hook. */
export const HOOK_SCHEMAS = {
  'chat.headers': { input: chatRequest, output: z.object({ headers: z.record(z.string(), z.string()) }) },
  'chat.params': {
    input: chatRequest,
    output: z.object({
      reasoningEffort: z.enum(['', 'none', 'low', 'medium', 'high', 'max']).optional(),
      maxCompletionTokens: z.int().positive().optional(),
    }),
  },
  'skill.load.before': { input: skillLoad, output: verdict },
  'skill.load.after': { input: skillLoad, output: nothing },
  'skill.install.before': { input: skillInstall, output: verdict },
  'skill.install.after': { input: skillInstall.extend({ skillName: z.string() }), output: nothing },
  'tool.definition': {
    input: z.object({ tool: call.tool, pluginId: z.string().optional(), ...task }),
    output: z.object({
      description: z.string().regex(/\S/, 'must not be blank'),
      parameters: zodObjectSchema,
    }),
  },
  'tool.validate.before': { input: z.object(call), output: z.object({ args, deny }) },
  'permission.ask': {
    input: z.object({ ...call, callId: z.string().optional(), requests: z.array(permissionRequest) }),
    output: z.object({ decision: z.enum(['ask', 'allow', 'deny']) }),
  },
  'tool.execute.before': { input: z.object(call), output: z.object({ deny }) },
  'tool.execute.after': { input: z.object({ ...call, args }), output: result },
  'shell.execute.before': { input: z.object({ ...call, shellType }), output: z.object({ args, deny }) },
  'shell.env': {
    input: z.object({ ...task, shell: z.string(), command: z.string(), shellType: shellType.optional() }),
    output: z.object({ env: z.record(z.string(), z.string().optional()) }),
  },
  'shell.execute.after': {
    input: z.object({ ...call, args, shellType, returnCode: z.int().nullable() }),
    output: result,
  },
} as const;

export type PluginHookName = keyof typeof HOOK_SCHEMAS;
export type HookInput<Hook extends PluginHookName> = z.infer<(typeof HOOK_SCHEMAS)[Hook]['input']>;
export type HookOutput<Hook extends PluginHookName> = z.infer<(typeof HOOK_SCHEMAS)[Hook]['output']>;
export type PluginChatRequestInput = z.infer<typeof chatRequest>;
export type PermissionRequest = z.infer<typeof permissionRequest>;
export type ToolResult = z.infer<typeof result>;

export const OPENDESK_PLUGIN_HOOK_NAMES = Object.freeze(Object.keys(HOOK_SCHEMAS) as PluginHookName[]);

export function isHookName(name: string): name is PluginHookName {
  return Object.hasOwn(HOOK_SCHEMAS, name);
}
