import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

/** A tool call that a host once wrote down, in its own spelling or the neutral one. */
export interface PastCall {
  /** Unique within the host, where it has one. A resumed session repeats earlier calls. */
  id?: string;
  tool: string;
  args: unknown;
  time?: string;
  cwd?: string;
  /** The project that the session started in. */
  root?: string;
}

/** Reads one transcript. `line` throws for a line that should hold calls but has another shape. */
export interface TranscriptReader {
  line(entry: Record<string, unknown>): void;
  calls(): Iterable<PastCall>;
}

export interface TranscriptFormat {
  host: string;
  files(home: string, env: NodeJS.ProcessEnv): string[];
  reader(file: string): TranscriptReader;
}

/** The files below `directory` whose relative paths match. */
export function filesBelow(directory: string, pattern: RegExp): string[] {
  if (!existsSync(directory)) return [];
  return readdirSync(directory, { recursive: true, encoding: 'utf8' })
    .filter((name) => pattern.test(name))
    .sort()
    .map((name) => join(directory, name));
}
