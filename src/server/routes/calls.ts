import * as z from 'zod';
import { EFFECTS, findingSchema } from '../../hooks/finding.js';
import { HOOK_SCHEMAS } from '../../hooks/schemas.js';
import { fieldsBefore } from '../body.js';
import { callFields } from '../claim.js';
import { defineRoute } from '../route.js';

const result = HOOK_SCHEMAS['tool.execute.after'].output;

const call = z.object({
  ...callFields,
  taskId: z.string().optional().describe("The agent's session."),
  callId: z
    .string()
    .optional()
    .describe('Joins the before and the after. Without it they are matched by arguments.'),
});

const before = defineRoute({
  method: 'post',
  path: '/v1/calls/before',
  summary: 'Judge and record a tool call before it runs',
  access: 'agent',
  body: call.extend({
    canPrompt: z
      .boolean()
      .optional()
      .describe('Set it if you will put an ask to a person. Otherwise you never get one.'),
  }),
  reply: z.object({
    effect: z
      .enum(EFFECTS)
      .exclude(['allow'])
      .describe('Run the call only on pass, or on ask once a person agrees.'),
    message: z.string().optional().describe('For the model and the user.'),
    findings: z.array(findingSchema),
    callKey: z.string(),
    args: z.unknown().optional().describe('Present when a plugin changed the arguments. Run these.'),
    approval: z.object({ granted: z.boolean(), id: z.string().optional() }).optional(),
  }),
  async handle({ gateway, body, identify }) {
    const { effect, message, approval, context, changedArgs } = await gateway.pipeline.before(
      identify(body),
      body,
      body,
    );
    return {
      effect,
      message,
      findings: gateway.redactor.value(context.findings),
      callKey: context.callKey,
      args: changedArgs,
      approval: approval && { granted: approval.granted, id: approval.id },
    };
  },
});

const permission = defineRoute({
  method: 'post',
  path: '/v1/calls/permission',
  summary: "Answer the host's own permission prompt for a call",
  access: 'agent',
  body: call,
  reply: z.object({
    effect: z.enum(EFFECTS).describe('On ask and pass, show the prompt.'),
    message: z.string().optional(),
    findings: z.array(findingSchema),
    callKey: z.string(),
  }),
  async handle({ gateway, body, identify }) {
    const { effect, message, context } = await gateway.pipeline.permission(identify(body), body);
    return { effect, message, findings: gateway.redactor.value(context.findings), callKey: context.callKey };
  },
});

const after = defineRoute({
  method: 'post',
  path: '/v1/calls/after',
  summary: "Record a tool call's outcome, and get the result that the model may read",
  access: 'agent',
  body: call.extend({
    status: result.shape.status.default('success'),
    result: result.shape.result.default(''),
    resultObject: result.shape.resultObject,
    exitCode: z.int().nullish(),
    durationMs: z.number().nonnegative().optional(),
    resultIsFinal: z
      .boolean()
      .optional()
      .describe('Set it if the model gets the result as it is, whatever we reply.'),
    omitUnchanged: z
      .boolean()
      .optional()
      .describe('Set it if you keep the result, and need it back only if it changed.'),
    unreadable: z
      .string()
      .max(512)
      .optional()
      .describe('Why the result cannot be sent. The outcome is recorded, and the result withheld.'),
  }),
  salvage(head, unreadable) {
    const start = fieldsBefore(head, /,\s*"result(?:Object)?"\s*:/g);
    return start && 'tool' in start ? { ...start, unreadable } : undefined;
  },
  reply: result.extend({
    result: result.shape.result.optional().describe('Absent only with `omitUnchanged`.'),
    changed: z.boolean(),
    withheld: z
      .boolean()
      .describe('The result could not be checked or recorded, and a notice stands in its place.'),
  }),
  async handle({ gateway, body, identify }) {
    const { status, result, resultObject, exitCode, durationMs, resultIsFinal } = body;
    const checked = await gateway.pipeline.after(identify(body), body, {
      status,
      result,
      resultObject,
      exitCode,
      durationMs,
      resultIsFinal,
    });
    // Sending a large result back costs as much as redacting it.
    return body.omitUnchanged && !checked.changed ? { changed: false, withheld: false, status } : checked;
  },
});

export const callRoutes = [before, after, permission];
