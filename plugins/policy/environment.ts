import type { Judge } from '../../src/policy/index.js';
import { kindNamedBy } from '../../src/secrets/names.js';
import { consult, type Hooks } from './consult.js';

const DIRECTORY_VARIABLE = /^(OLD)?PWD$/i;
const OTHER_CREDENTIAL =
  /(_KEY|ACCESS_KEY_ID|_PAT|_DSN|_WEBHOOK(_URL)?|CONNECTION_?STRING|(DATABASE|DB|POSTGRES|MYSQL|REDIS|MONGO(DB)?|AMQP)_UR[LI])$|(^|_)(TOKEN|SECRET|PASSWORD)_/i;

/** Only the name is known: host plugins do not send values. */
function isCredential(name: string): boolean {
  return !DIRECTORY_VARIABLE.test(name) && (kindNamedBy(name) !== undefined || OTHER_CREDENTIAL.test(name));
}

/** What is worth removing from an environment that the host does not show. */
const WELL_KNOWN = `HOOKGATE_STATE_DIR HOOKGATE_DATABASE_URL
  ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN DEEPSEEK_API_KEY GEMINI_API_KEY GOOGLE_API_KEY HF_TOKEN OPENAI_API_KEY
  OPENROUTER_API_KEY AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AZURE_CLIENT_SECRET
  CLOUDFLARE_API_TOKEN VAULT_TOKEN GH_TOKEN GITHUB_TOKEN GITLAB_TOKEN NODE_AUTH_TOKEN NPM_TOKEN TWINE_PASSWORD
  DATABASE_URL PGPASSWORD SLACK_BOT_TOKEN STRIPE_SECRET_KEY`.split(/\s+/);

export function shapeEnvironment(hooks: Hooks, judge: Judge): void {
  hooks.on('shell.env', async ({ command, shell, shellType }, output, context) => {
    const given = Object.keys(output.env).filter((name) => output.env[name] !== undefined);
    const names = context.environmentUnknown ? [...new Set([...given, ...WELL_KNOWN])] : given;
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
