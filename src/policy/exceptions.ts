import { resolve } from 'node:path/posix';
import * as z from 'zod';
import { isWithin } from '../facts/place.js';
import type { CommandFact } from '../facts/schema.js';
import { withHome } from '../support/home.js';
import type { PolicyInput } from './input.js';
import type { Exception, Settings } from './settings.js';

const DAY_MS = 86_400_000;

function expiryOf({ expires }: Exception): number {
  return Date.parse(expires) + (expires.includes('T') ? 0 : DAY_MS);
}

const text = z.string().optional();

/** An exception as people are shown it. */
export const listedExceptionSchema = z.object({
  rule: z.string(),
  owner: z.string(),
  reason: z.string(),
  expiresAt: z.iso.datetime(),
  scope: z.object({ user: text, workspace: text, command: text, path: text }),
});
export type ListedException = z.infer<typeof listedExceptionSchema>;

/** Those that expire soonest come first. */
export function listExceptions({ exceptions }: Pick<Settings, 'exceptions'>): ListedException[] {
  const listed = exceptions.map((exception) => {
    const { rule, owner, reason, user, workspace, command, path } = exception;
    const expiresAt = new Date(expiryOf(exception)).toISOString();
    return { rule, owner, reason, expiresAt, scope: { user, workspace, command, path } };
  });
  return listed.sort((a, b) => a.expiresAt.localeCompare(b.expiresAt));
}

function liesIn(path: string | undefined, scope: string, home: string): boolean {
  return path !== undefined && isWithin(path, resolve(withHome(scope, home)));
}

function startsWithWords(command: CommandFact, words: string, home: string): boolean {
  const wanted = words.split(/\s+/).map((word) => withHome(word, home));
  const asWritten = [command.program, ...command.args];
  // Only for a program that we know can an option's value be told from the subcommand.
  const withoutOptions = command.subcommand
    ? [command.program, ...command.subcommand.split(' '), ...command.operands]
    : [];
  const inFull = [...(command.via ?? []), command.path ?? command.program, ...command.args];
  return [asWritten, withoutOptions, inFull].some((given) =>
    wanted.every((word, index) => withHome(given[index] ?? '', home) === word),
  );
}

/**
 * What is left of a call once the part that an exception is for has been taken out: `nothing` if the exception
 * spans the whole call, and `undefined` if it does not apply. The rule still judges what is left, so an excepted
 * command cannot carry another one through.
 */
export function remainderOf(input: PolicyInput, exception: Exception): PolicyInput | 'nothing' | undefined {
  const { user, workspace, command, path } = exception;
  if (!(Date.parse(input.steadyNow ?? input.now) < expiryOf(exception))) return undefined;
  if (user !== undefined && user !== input.user) return undefined;
  if (workspace !== undefined && !liesIn(input.workspace, workspace, input.home)) return undefined;

  const commands = input.commands.filter(
    (each) => command === undefined || !startsWithWords(each, command, input.home),
  );
  if (command !== undefined && commands.length === input.commands.length) return undefined;
  if (path === undefined)
    return command === undefined || commands.length === 0 ? 'nothing' : { ...input, commands };

  // Facts do not say which command touches a file, so with both scopes no other command may be present.
  if (command !== undefined && commands.length > 0) return undefined;
  const files = input.files.filter((file) => !liesIn(file.path, path, input.home));
  return files.length < input.files.length ? { ...input, files } : undefined;
}
