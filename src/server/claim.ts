import { isAbsolute } from 'node:path';
import * as z from 'zod';

const name = z.string().max(512);
const path = z.string().max(4096);

/** The fields by which a request says who is calling, and from where. */
export const claimFields = {
  host: name.optional().describe('The agent host, such as claude-code.'),
  user: name.optional().describe("Defaults to the gateway's own. A user's token overrides it."),
  home: path
    .refine(isAbsolute, 'must be an absolute path')
    .optional()
    .describe("Defaults to the gateway's own."),
  cwd: path.optional().describe('Resolves relative paths. Defaults to the workspace.'),
  readKey: name
    .min(32)
    .optional()
    .describe("A random secret of the caller's. With it, /v1/calls/records gives this call's records."),
};

export const callFields = {
  ...claimFields,
  workspace: path
    .optional()
    .describe("The project's root. Defaults to the repository around the session's first cwd."),
  tool: name.min(1).describe("A neutral name (shell, read, write, fetch) or a supported host's own."),
  args: z.unknown().optional(),
};
