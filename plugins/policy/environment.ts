import type { Judge } from '../../src/policy/index.js';
import { kindNamedBy } from '../../src/secrets/names.js';
import { consult, type Hooks } from './consult.js';

const DIRECTORY_VARIABLE = /^(OLD)?PWD$/i;
const OTHER_CREDENTIAL =
  /(_KEY|_PAT|_DSN|_WEBHOOK(_URL)?|CONNECTION_?STRING|(DATABASE|DB|POSTGRES|MYSQL|REDIS|MONGO(DB)?|AMQP)_UR[LI])$|(^|_)(TOKEN|SECRET|PASSWORD)_/i;

/** Only the name is known: host plugins do not send values. */
function isCredential(name: string): boolean {
  return !DIRECTORY_VARIABLE.test(name) && (kindNamedBy(name) !== undefined || OTHER_CREDENTIAL.test(name));
}

export function shapeEnvironment(hooks: Hooks, judge: Judge): void {
  hooks.on('shell.env', async ({ command, shell, shellType }, output, context) => {
    const names = Object.keys(output.env).filter((name) => output.env[name] !== undefined);
    const env = {
      names,
      credentials: names.filter(isCredential),
      mentioned: names.filter((name) => command.includes(name)),
    };
    const type = shellType ?? (/(pwsh|powershell)(\.exe)?$/i.test(shell) ? 'powershell' : undefined);
    const changes = await consult(context, (facts) =>
      judge.action({ tool: 'shell', command, shellType: type }, context, {
        hook: 'shell.env',
        env,
        ...facts,
      }),
    );
    const wanted = changes.flatMap((change) => Object.entries(change.env ?? {}));
    // Where one rule sets a variable and another removes it, it is removed.
    for (const [name, value] of wanted) if (value !== null) output.env[name] = value;
    for (const [name, value] of wanted) if (value === null) output.env[name] = undefined;
  });
}
