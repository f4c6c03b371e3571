import type { CommandFact, FileFact, Trait } from './schema.js';

/** What data is known to hold. These are bits, and data keeps the marks of all that went into it. */
export const Mark = {
  download: 1,
  decoded: 2,
  environment: 4,
  credential: 8,
  /** Picks out Hookgate's process, as the output of `pgrep hookgate` does. */
  guard: 16,
  /** Variable settings meant for `eval`, or the contents of a local file. */
  local: 32,
  /** Names of changed files, as git lists them. */
  changedFiles: 64,
  /** Picks out Hookgate's process among others, as the output of `pgrep node` does. */
  manyProcesses: 128,
  /** A saved plan to destroy infrastructure. */
  destroyPlan: 256,
} as const;

/** Data on its way through pipes, substitutions and files. */
export interface Flow {
  /** The data itself, where it can be worked out. A listing of files holds globs. */
  text?: string;
  marks: number;
  from: readonly Flow[];
  /** The command that printed it, or the file that it was read from. */
  command?: CommandFact;
  file?: FileFact;
  /** The furthest destination so far, as an index into `DESTINATIONS`. */
  reached?: number;
}

export const NOTHING: Flow = flowOf([]);

const DESTINATIONS = ['process', 'file', 'output', 'network'] as const;
const MAX_FEEDERS = 8;

export function flowOf(from: readonly Flow[], text?: string, marks = 0): Flow {
  const all = from.reduce((bits, flow) => bits | flow.marks, marks);
  return { text, from, marks: all, command: undefined, file: undefined, reached: 0 };
}

export function literal(text: string): Flow {
  return flowOf([], text);
}

/** One piece of data after another. */
export function concatenate(flows: readonly Flow[]): Flow {
  const parts = flows.filter((flow) => flow !== NOTHING);
  if (parts.length <= 1) return parts[0] ?? NOTHING;
  const known = parts.every((flow) => flow.text !== undefined);
  return flowOf(parts, known ? parts.reduce((text, flow) => text + flow.text, '') : undefined);
}

export function addTrait(command: CommandFact, trait: Trait): void {
  if (!command.traits?.includes(trait)) (command.traits ??= []).push(trait);
}

/** Records on every file that went into `flow` where its contents end up. */
export function deliver(flow: Flow, to: (typeof DESTINATIONS)[number]): void {
  const rank = DESTINATIONS.indexOf(to);
  if (to === 'output') revealCredential(flow);
  for (let pending = [flow], next; (next = pending.pop());) {
    if (next === NOTHING || (next.reached ?? 0) >= rank) continue;
    next.reached = rank;
    if (next.file && DESTINATIONS.indexOf(next.file.to ?? 'process') < rank) next.file.to = to;
    for (const source of next.from) pending.push(source);
  }
}

function revealCredential(flow: Flow): void {
  const holdsCredential = ({ marks }: Flow) => marks & Mark.credential;
  let origin: CommandFact | undefined;
  for (let next = [flow].find(holdsCredential); next; next = next.from.find(holdsCredential))
    origin = next.command ?? origin;
  if (origin) addTrait(origin, 'prints-credential');
}

/** The nearest programs whose output is part of these flows. */
export function feeders(flows: readonly Flow[]): string[] {
  const programs = new Set<string>();
  const pending = flows.slice(0, MAX_FEEDERS);
  for (const { command, from } of pending) {
    if (command && programs.size < MAX_FEEDERS) programs.add(command.program);
    if (pending.length < 4 * MAX_FEEDERS) pending.push(...from.slice(0, MAX_FEEDERS));
  }
  return [...programs];
}
