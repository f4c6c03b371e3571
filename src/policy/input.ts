import * as z from 'zod';
import { actionFactsSchema } from '../facts/schema.js';
import { HOOK_SCHEMAS, OPENDESK_PLUGIN_HOOK_NAMES } from '../hooks/schemas.js';

const anyObject = z.record(z.string(), z.unknown());

const sessionSchema = z.object({
  calls: z.int().describe('Tool calls before this one.'),
  refusals: z.int().describe('How many of them were refused.'),
  credentialExposed: z.boolean().describe('Whether a credential has reached the model.'),
});

/** Everything that a rule can read as `input`. */
export const policyInputSchema = z.object({
  hook: z.enum(OPENDESK_PLUGIN_HOOK_NAMES),
  now: z.string().describe('The time of the call in RFC 3339 form. `time.now_ns()` gives the same time.'),
  steadyNow: z
    .string()
    .optional()
    .describe(
      'Only if the clock was set back while the gateway ran: the time without that. Exceptions go by it.',
    ),
  host: z.string().describe('The agent host, such as `claude-code`.'),
  user: z.string(),
  userProven: z.boolean().describe('Whether a token proves `user`, or the host merely asserted it.'),
  home: z.string(),
  cwd: z.string(),
  workspace: z.string().optional().describe('Absent when the agent works in the home directory or above it.'),
  tool: z
    .string()
    .optional()
    .describe(
      'shell, read, write, delete, search, list, patch, fetch, code, skill, mcp, or the name of any other tool.',
    ),
  ...actionFactsSchema.shape,
  mcp: z.object({ server: z.string(), tool: z.string(), args: z.unknown().optional() }).optional(),
  skill: z
    .object({
      name: z.string(),
      bundle: z.string().optional(),
      source: z.string().optional(),
      frontmatter: anyObject,
    })
    .optional()
    .describe('The skill that would be loaded or run.'),
  install: z
    .object({
      source: z.string(),
      path: z.string().optional(),
      url: z
        .string()
        .optional()
        .describe('Parsed and normalised, without credentials, query or fragment. Empty when it is no URL.'),
      skillRelPath: z.string().optional(),
      customName: z.string().optional(),
      force: z.boolean().optional(),
    })
    .optional()
    .describe('On `skill.install.before`, and on a call that writes into a skills folder.'),
  requests: HOOK_SCHEMAS['permission.ask'].input.shape.requests
    .optional()
    .describe(
      "On `permission.ask`, when the call's arguments are not known: what the host would ask its user.",
    ),
  env: z
    .object({
      names: z.array(z.string()),
      mentioned: z.array(z.string()).describe('The names that occur in the command.'),
      credentials: z.array(z.string()).describe('The names that suggest a credential.'),
    })
    .optional()
    .describe('On `shell.env`: names, never values.'),
  definition: z
    .object({ digest: z.string(), changed: z.boolean(), plugin: z.string().optional() })
    .optional()
    .describe("The tool's description and parameters, and whether they differ from those last seen."),
  chat: z
    .object({
      model: z.string().optional(),
      headers: z.array(z.string()).optional().describe('Names, never values.'),
      maxOutputTokens: z.number().optional(),
      reasoningEffort: z.string().optional(),
    })
    .optional()
    .describe('On `chat.headers` and `chat.params`.'),
  session: sessionSchema
    .extend({ id: z.string().optional() })
    .describe('What this agent session has done so far.'),
  extra: anyObject.optional().describe("Facts that the operator's plugins added."),
});

export type PolicyInput = z.infer<typeof policyInputSchema>;
export type SessionFacts = z.infer<typeof sessionSchema>;

/** In the draft that `opa check --schema` reads. */
export const inputJsonSchema = () => z.toJSONSchema(policyInputSchema, { target: 'draft-7' });
