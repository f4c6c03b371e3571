import { pino, type Logger } from 'pino';
import type { Redactor } from './secrets/index.js';

/** JSON lines on standard error. Whatever is logged loses its secrets on the way out. */
export function createLog(level: string, redactor: Redactor): Logger {
  const streamWrite = (line: string) => `${JSON.stringify(redactor.value(JSON.parse(line)))}\n`;
  return pino(
    { level, base: undefined, timestamp: pino.stdTimeFunctions.isoTime, hooks: { streamWrite } },
    process.stderr,
  );
}
