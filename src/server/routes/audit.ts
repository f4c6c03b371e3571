import { pipeline } from 'node:stream/promises';
import * as z from 'zod';
import { withoutSecrets } from '../../audit/filter.js';
import { exportText, FORMATS } from '../../audit/formats.js';
import {
  auditFilterSchema,
  auditQuerySchema,
  auditRecordSchema,
  type AuditReader,
} from '../../audit/index.js';
import { EXPORT_FORMATS } from '../../audit/format-names.js';
import { systemCodeOf } from '../../errors.js';
import type { Redactor } from '../../secrets/index.js';
import { routesOn } from '../route.js';

const defineRoute = routesOn<{ audit: AuditReader; redactor: Redactor }>();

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

export const exportRoute = defineRoute({
  method: 'get',
  path: '/v1/audit/export',
  summary: 'Stream every matching record, oldest first',
  access: 'admin',
  query: auditFilterSchema.extend({ format: z.enum(EXPORT_FORMATS).default('jsonl') }),
  async handle({ gateway, query: { format, ...filter }, response }) {
    response.setHeader('content-type', FORMATS[format].contentType);
    response.setHeader('x-content-type-options', 'nosniff');
    try {
      await pipeline(exportText(gateway.audit, format, withoutSecrets(filter, gateway.redactor)), response);
    } catch (error) {
      // A reader that has seen enough is no fault.
      if (systemCodeOf(error) !== 'ERR_STREAM_PREMATURE_CLOSE') throw error;
    }
  },
});

const checkpoint = defineRoute({
  method: 'get',
  path: '/v1/audit/checkpoint',
  summary: 'The signed checkpoint of the audit as it is now, as text',
  access: 'admin',
  async handle({ gateway, response }) {
    response.type('text').send((await gateway.audit.head()).checkpoint);
  },
});

export const auditRoutes = [search, exportRoute, checkpoint];
