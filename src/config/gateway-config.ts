import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, resolve } from 'node:path';
import * as z from 'zod';
import { auditSettingsSchema } from './audit-settings.js';
import { toolsSettingSchema } from '../hooks/tool-mapping.js';
import type { StateDirectory } from '../state/directory.js';
import { withHome } from '../support/home.js';
import { readYamlFile } from './yaml-file.js';

/** `directory` is the file's own: its paths never depend on where the gateway was started. */
export function gatewayConfigSchema(directory: string) {
  const existingPath = z
    .string()
    .min(1)
    .transform((path) => resolve(directory, withHome(path, homedir())))
    .refine(existsSync, { error: ({ input }) => `${String(input)} does not exist` });

  const plugin = z.preprocess(
    (entry) => (typeof entry === 'string' ? { path: entry } : entry),
    z.strictObject({ path: existingPath, options: z.record(z.string(), z.unknown()).optional() }),
  );

  return z.strictObject({
    port: z.int().min(0).max(65_535).default(7717),
    listen: z.string().min(1).default('127.0.0.1'),
    logLevel: z
      .string()
      .toLowerCase()
      .pipe(z.enum(['debug', 'info', 'warn', 'error', 'silent']))
      .default('info'),
    // A key whose items are all commented out is null.
    plugins: z.array(plugin).nullish(),
    policy: existingPath.optional(),
    opa: existingPath.optional(),
    tools: toolsSettingSchema.nullish(),
    approvals: z
      .strictObject({
        webhook: z.url({ protocol: /^https?$/, error: 'expected an http or https URL' }).optional(),
      })
      .nullish(),
    audit: auditSettingsSchema.nullish(),
    callbackDeadlineMs: z.int().min(1).max(45_000).default(5000),
  });
}

export type GatewayConfig = z.output<ReturnType<typeof gatewayConfigSchema>> & {
  /** Where the configuration is read from, whether or not there is a file. */
  file: string;
};

/** Configuration comes from the file that the operator names or from the state directory, never from a workspace. */
export function loadGatewayConfig(state: StateDirectory, chosenFile?: string): GatewayConfig {
  const file = resolve(chosenFile ?? state.file('hookgate.yaml'));
  const schema = gatewayConfigSchema(dirname(file));
  return {
    ...(chosenFile !== undefined || existsSync(file) ? readYamlFile(file, schema) : schema.parse({})),
    file,
  };
}
