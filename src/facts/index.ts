import { basename, resolve } from 'node:path/posix';
import { parse } from 'unbash';
import type { Action } from '../hooks/action.js';
import { isWithin, type Place } from './place.js';
import type { ActionFacts, FileFact } from './schema.js';

export { findWorkspace, type Place } from './place.js';
export type { ActionFacts } from './schema.js';

/** What a call would do, in terms that are the same for every host. */
export function describeAction(action: Action, place: Place): ActionFacts {
  const facts: ActionFacts = { commands: [], files: [], network: [], unknown: [] };
  const touch = (name: string, op: FileFact['op'], recursive = false) => {
    const path = resolve(place.cwd, name.replace(/^~(?=\/|$)/, place.home));
    const inWorkspace = place.workspace !== undefined && isWithin(path, place.workspace);
    const location = inWorkspace ? 'workspace' : isWithin(path, place.home) ? 'home' : 'system';
    facts.files.push({ path, op, recursive, location, classes: [] });
  };
  if (action.tool === 'read' || action.tool === 'write' || action.tool === 'delete')
    for (const path of action.paths) touch(path, action.tool);
  else if (action.tool === 'unreadable') facts.unknown.push({ kind: 'unreadable', detail: action.problem });
  else if (action.tool !== 'shell') facts.unknown.push({ kind: 'tool', detail: action.tool });
  else
    for (const { command } of parse(action.command).commands) {
      if (command.type !== 'Command' || !command.name) {
        facts.unknown.push({ kind: 'syntax', detail: 'Only simple commands are understood.' });
        continue;
      }
      const args = command.args.map((word) => (word.type === 'Word' ? word.value : word.text));
      const flags = args.filter((word) => word.startsWith('-'));
      const operands = args.filter((word) => !word.startsWith('-'));
      facts.commands.push({ program: basename(command.name.value), args, flags, operands, cwd: place.cwd });
    }
  return facts;
}
