import { createHash } from 'node:crypto';

// Every secret here is made up, and is put together at run time so that no scanner finds one in this file.

const DIGITS = '0123456789';
const UPPER = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ';
const MIXED = UPPER + UPPER.toLowerCase() + DIGITS;
const HEX = `${DIGITS}abcdef`;

/** Random-looking text that is the same for the same `seed`. */
export function generated(length, seed = '', alphabet = MIXED) {
  const bytes = createHash('shake256', { outputLength: length }).update(`${seed}:${length}`).digest();
  return Array.from(bytes, (byte) => alphabet[byte % alphabet.length]).join('');
}

const token = (prefix, length, alphabet) => prefix + generated(length, prefix, alphabet);
const base64url = (json) => Buffer.from(JSON.stringify(json)).toString('base64url');

/** Secrets that are known by their shape, by kind. */
export const TOKENS = {
  'hookgate-token': token('hookgate_agent_', 64, HEX),
  'github-token': token('ghp_', 36),
  'gitlab-token': token('glpat-', 20),
  'aws-access-key': token('AKIA', 16, UPPER),
  'anthropic-key': token('sk-ant-api03-', 95),
  'openai-key': token('sk-proj-', 120),
  'api-key': token('sk-', 48),
  'stripe-key': token('sk_live_', 24),
  'slack-token': token('xoxb-1234-', 36),
  'google-key': token('AIza', 35),
  'npm-token': token('npm_', 36),
  'pypi-token': token('pypi-AgE', 150),
  'rubygems-key': token('rubygems_', 48, HEX),
  'docker-token': token('dckr_pat_', 27),
  'huggingface-token': token('hf_', 34),
  'groq-key': token('gsk_', 52),
  'xai-key': token('xai-', 80),
  'sendgrid-key': token(`${token('SG.', 22)}.`, 43),
  'digitalocean-token': token('dop_v1_', 64, HEX),
  'shopify-token': token('shpat_', 32, HEX),
  'vault-token': token('hvs.', 90),
  'databricks-token': token('dapi', 32, HEX),
  'grafana-token': token(`${token('glsa_', 32)}_`, 8, HEX),
  'linear-key': token('lin_api_', 40),
  'atlassian-token': token('ATATT3', 180),
  'age-key': token('AGE-SECRET-KEY-1', 58, UPPER),
  jwt: token(`${base64url({ alg: 'HS256' })}.${base64url({ sub: 'build' })}.`, 43),
};

export function pem(lines, label = 'RSA PRIVATE KEY') {
  return [`-----BEGIN ${label}-----`, ...lines, `-----END ${label}-----`].join('\n');
}

export const KEY_LINES = [generated(64, 1), generated(64, 2), generated(64, 3), `${generated(11)}=`];

/** Text in which only the surroundings tell that `§` is a secret. */
export const SETTINGS = [
  'PASSWORD=§ ./deploy',
  'export DB_PASSWORD="§"',
  "PGPASSWORD='§' psql -h db.test",
  'aws_secret_access_key = §',
  'aws configure set aws_secret_access_key §',
  'apiKey: §',
  '{"client_secret": "§", "id": 1}',
  '{\\"password\\":\\"§\\"}',
  '<password>§</password>',
  '//registry.test/:_authToken=§',
  'Server=db.test;Password=§;Database=app',
  'machine git.test login dev password §',
  "CREATE USER app IDENTIFIED BY '§'",
  'deploy --password § --force',
  'deploy --api-key=§',
  'mysql -u root -p§ app',
  'sshpass -p § ssh db.test',
  'docker login -u dev -p § registry.test',
  'redis-cli -a § ping',
  'openssl pkcs12 -passin pass:§ -in a.p12',
  'curl -u dev:§ https://api.test',
  'curl --user "dev:§" https://api.test',
  'postgres://app:§@db.test/app',
  'https://api.test/v1?access_token=§&page=2',
  'https://blob.test/a?sv=1&sig=§',
  'curl -H "Authorization: Bearer §" https://api.test',
  'Authorization: Basic §',
  'X-Api-Key: §',
  'Cookie: theme=dark; sid=§',
];

/** One of every kind: `text` carries it, and `secret` must not be found afterwards. */
export const PLANTED = [
  ...Object.values(TOKENS).map((secret) => ({ text: secret, secret })),
  ...KEY_LINES.map((secret) => ({ text: pem(KEY_LINES), secret })),
  ...[...SETTINGS, 'https://hooks.slack.com/services/T01/B01/§'].map((setting) => {
    const secret = generated(24, setting);
    return { text: setting.replace('§', secret), secret };
  }),
];
