import { flowOf, Mark, NOTHING, type Flow } from '../flow.js';
import type { Call, Programs } from './call.js';

/** The ways in which the gateway appears in a list of processes. */
const GUARD_COMMAND_LINES = 'nodejs, node hookgate serve, node dist/cli.js serve';

/** Whether a word picks out Hookgate's process, service or port. */
export function namesGuard({ analysis }: Call, word: string): boolean {
  return /hookgate/i.test(word) || !!word.match(/\b\d{2,5}\b/g)?.includes(String(analysis.guard.port));
}

/** Whether a search by name or by user finds Hookgate's process along with others. */
function findsMany(call: Call): boolean {
  const searched = call.has('--full') ? GUARD_COMMAND_LINES : 'nodejs hookgate';
  if (call.operands.length === 0) return call.has('-u');
  return call.operands.some((word) => /^\.\*?$/.test(word) || (word.length > 2 && searched.includes(word)));
}

function kill(call: Call): Flow {
  const { args, analysis, scope, fact } = call;
  if (scope.remote || args.some((word) => /^-(0|l)$/.test(word))) return NOTHING;
  const isKill = fact.program === 'kill';
  const { marks } = flowOf(analysis.holes.flowsIn(args));
  // A negative number is the process's group.
  const isGuard = (word: string) =>
    isKill && /^-?\d+$/.test(word) ? Math.abs(Number(word)) === analysis.guard.pid : namesGuard(call, word);
  if (marks & Mark.guard || args.some(isGuard)) call.trait('stops-guard');
  else if (marks & Mark.manyProcesses || (isKill ? args.length > 1 && args.at(-1) === '-1' : findsMany(call)))
    call.trait('signals-broadly');
  return NOTHING;
}

function findProcess(call: Call): Flow {
  const { program } = call.fact;
  if (program === 'fuser' && call.has('-k')) return kill(call);
  if (call.args.some((word) => namesGuard(call, word))) return flowOf([], undefined, Mark.guard);
  return flowOf([], undefined, /^(pgrep|pidof)$/.test(program) && findsMany(call) ? Mark.manyProcesses : 0);
}

/** Programs that find or signal processes, of which Hookgate may be one. */
export const PROCESSES: Programs = {
  'kill pkill killall kill-port fkill': { options: 'u= s= signal= f|full', describe: kill },
  'pgrep pidof lsof fuser ss': { options: 'k u= f|full', describe: findProcess },
};
