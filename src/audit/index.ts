export { auditFilterSchema, auditQuerySchema, type AuditFilter, type AuditQuery } from './filter.js';
export { openAuditLog, type AuditLog } from './log.js';
export { openAuditReader, type AuditPage, type AuditReader } from './reader.js';
export { type Story } from './story.js';
export { startUpkeep } from './upkeep.js';
export { auditRecordSchema, type AuditRecord, type NewRecord } from './record.js';
