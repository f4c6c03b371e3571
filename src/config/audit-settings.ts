import * as z from 'zod';

const forwardSchema = z.strictObject({
  url: z
    .url({ protocol: /^https?$/, error: 'expected an http or https URL' })
    .refine((url) => !/^\w+:\/\/[^/?#]*@/.test(url), 'put credentials in `headers`, not in the URL'),
  format: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['jsonl', 'ocsf', 'opa', 'otlp']))
    .default('jsonl'),
  headers: z
    .record(z.string().regex(/^[\w-]+$/), z.coerce.string().regex(/^[ -~]*$/, 'expected one line of ASCII'))
    .nullish(),
});

/** The `audit` key of hookgate.yaml. */
export const auditSettingsSchema = z.strictObject({
  retentionDays: z.number().positive().max(36_500).optional(),
  forward: forwardSchema.nullish(),
});

export type AuditSettings = z.output<typeof auditSettingsSchema>;
export type ForwardSettings = z.output<typeof forwardSchema>;
