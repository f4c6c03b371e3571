import * as z from 'zod';
import { ownPageSchema, ownQuerySchema, ownRecords } from '../../audit/own-records.js';
import { digestOfReadKey } from '../../callers.js';
import { claimFields } from '../claim.js';
import { defineRoute } from '../route.js';

/** Every agent shares the agent token and can learn other sessions' ids, so neither proves whose a record is. */
export const ownRecordsRoute = defineRoute({
  method: 'post',
  path: '/v1/calls/records',
  summary: "Read the records of one session's calls, with the readKey that those calls were sent with",
  access: 'agent',
  body: ownQuerySchema.extend({ taskId: z.string().min(1).max(4096), readKey: claimFields.readKey.unwrap() }),
  reply: ownPageSchema,
  handle: ({ gateway, body, principal }) =>
    ownRecords(
      gateway.audit,
      { taskId: body.taskId, readKeyDigest: digestOfReadKey(body.readKey, principal.user) },
      body,
    ),
});
