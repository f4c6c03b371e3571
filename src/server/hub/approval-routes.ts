import * as z from 'zod';
import {
  approvalAnswerSchema,
  approvalAnswersSchema,
  PATHS,
  reservedCallSchema,
} from '../../fleet/protocol.js';
import { hangUpSignal } from '../hang-up.js';
import { decisionRoutes, listRoute, waitSeconds } from '../routes/approvals.js';
import { hubRoute, shared } from './route.js';

export const approvalRoutes = [
  shared(listRoute, 'viewer'),
  ...decisionRoutes.map((route) => shared(route)),
  hubRoute({
    method: 'post',
    path: PATHS.approvals,
    summary: "Put a call to the hub's administrators, or find its grant",
    access: 'machine',
    body: reservedCallSchema,
    reply: approvalAnswerSchema,
    handle: ({ gateway, machine, body }) => gateway.approvals.request(machine, body),
  }),
  hubRoute({
    method: 'get',
    path: PATHS.approvals,
    summary: "The state of this machine's latest approvals",
    access: 'machine',
    reply: approvalAnswersSchema,
    handle: async ({ gateway, machine }) => ({ approvals: await gateway.approvals.of(machine) }),
  }),
  hubRoute({
    method: 'get',
    path: PATHS.approval,
    summary: 'Hold a call while its approval is pending',
    access: 'machine',
    query: z.strictObject({ wait: waitSeconds.describe('For up to this many seconds.') }),
    reply: approvalAnswerSchema,
    handle: ({ gateway, machine, query: { wait = 0 }, request, response }) =>
      gateway.approvals.hold(machine, String(request.params.id), wait * 1000, hangUpSignal(response)),
  }),
  hubRoute({
    method: 'post',
    path: PATHS.useApproval,
    summary: 'Spend a grant',
    access: 'machine',
    reply: approvalAnswerSchema,
    handle: ({ gateway, machine, request }) => gateway.approvals.use(machine, String(request.params.id)),
  }),
];
