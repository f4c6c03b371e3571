// The audit's files in the state directory.
export const DATABASE_FILE = 'audit.db';
export const SIGNING_KEY_FILE = 'audit.key';
export const FORWARD_CURSOR_FILE = 'audit-forward.cursor';
export const RETENTION_CLOCK_FILE = 'audit-retention.json';
