import { z } from 'zod';
import { withoutSecrets } from '../../audit/filter.js';
import { auditQuerySchema, auditRecordSchema } from '../../audit/index.js';
import { defineRoute } from '../route.js';

const search = defineRoute({
  method: 'get',
  path: '/v1/audit',
  summary: 'Search the audit, a page at a time',
  access: 'admin',
  query: auditQuerySchema,
  reply: z.object({
    records: z.array(auditRecordSchema),
    nextCursor: z.string().optional().describe('Absent on the last page.'),
  }),
  handle: ({ gateway, query }) => gateway.audit.query(withoutSecrets(query, gateway.redactor)),
});

export const auditRoutes = [search];
