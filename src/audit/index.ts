export { auditFilterSchema, auditQuerySchema, type AuditFilter, type AuditQuery } from './filter.js';
export { openAuditLog, type AuditLog } from './log.js';
export { openAuditReader, type AuditPage, type AuditReader } from './reader.js';
export { storiesOf, storyPage, wholeStories, type Story } from './stories.js';
export { diskSpaceOf, startUpkeep } from './upkeep.js';
export { auditRecordSchema, type AuditRecord, type NewRecord } from './record.js';
