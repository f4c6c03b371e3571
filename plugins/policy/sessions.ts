import type { Settlement } from '../../src/hooks/plugin.js';
import { revealsCredential } from '../../src/policy/exposure.js';
import type { Judge } from '../../src/policy/index.js';
import type { Hooks } from './consult.js';

function exposesCredential({ context, initialOutput }: Settlement, judge: Judge): boolean {
  const secrets = context.notes.secrets as { exposed?: unknown[] } | undefined;
  if (secrets?.exposed?.length) return true;
  if (!context.action || !('status' in initialOutput)) return false;
  const succeeded = initialOutput.status === 'success';
  if (!succeeded && context.judged?.effect === 'deny') return false;
  const facts = judge.describe([context.action, context.action.unmapped ?? []].flat(), context);
  // `cat .env; make` can fail after the file has been shown.
  return (succeeded || facts.commands.length > 1) && revealsCredential(facts);
}

/** Keeps what rules read as `input.session`. */
export function rememberSessions(hooks: Hooks, judge: Judge): void {
  hooks.observe((settlement) => {
    const { hook, effect, context } = settlement;
    if (hook === 'tool.execute.after' || hook === 'shell.execute.after') {
      if (!judge.memory.session(context).credentialExposed && exposesCredential(settlement, judge))
        return judge.memory.markExposed(context);
    } else if (hook === 'tool.execute.before' || (effect === 'deny' && context.callKey)) {
      // A permission prompt belongs to a call that is counted at another hook.
      judge.memory.count(context, {
        calls: hook === 'permission.ask' ? 0 : 1,
        refusals: effect === 'deny' ? 1 : 0,
      });
    }
    return undefined;
  });
}
