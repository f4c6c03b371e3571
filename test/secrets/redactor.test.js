import { generateKeyPairSync } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createRedactor } from '../../src/secrets/index.js';
import { PROVIDER_TOKENS } from '../../src/secrets/providers.js';
import { generated, KEY_LINES, pem, PLANTED, SETTINGS, TOKENS } from '../support/secrets.js';

const redactor = createRedactor('test key');
const marked = (text) => text.replaceAll(/REDACTED_[a-z-]+_[0-9a-f]{20}/g, '§');
const markedValue = (value) => JSON.parse(marked(JSON.stringify(value)));
const forModel = (value) => redactor.forModel(value).value;
const github = TOKENS['github-token'];

describe('tokens', () => {
  test('every provider has a sample', () => {
    expect(Object.keys(TOKENS)).toEqual([...Object.keys(PROVIDER_TOKENS), 'jwt']);
  });

  test.each(Object.entries(TOKENS))('%s keeps its kind and fingerprint anywhere', (kind, token) => {
    const placeholder = `REDACTED_${kind}_${redactor.fingerprint(token)}`;
    for (const around of ['§', 'a §.', 'TOKEN="§"', 'a\\n§', '\u001b[31m§\u001b[0m', 'Bearer §', 'é§é'])
      for (const redact of [redactor.text, forModel])
        expect(redact(around.replace('§', token))).toBe(around.replace('§', placeholder));
  });
});

describe('records', () => {
  test.each(SETTINGS.filter((setting) => !setting.startsWith('Cookie')))('%s', (setting) => {
    expect(marked(redactor.text(setting.replace('§', 'hunter2go')))).toBe(setting);
  });

  test.each([
    ['PASSWORD="two words" ./run', 'PASSWORD="§" ./run'],
    ["PASSWORD='a;b&c' ./run", "PASSWORD='§' ./run"],
    ['PASSWORD=two\\ words ./run', 'PASSWORD=§ ./run'],
    ['docker run -e "PASSWORD=two words" app', 'docker run -e "PASSWORD=§" app'],
    ['curl -H "Cookie: a=b; c=d" https://a.test', 'curl -H "Cookie: §" https://a.test'],
    ['curl -H X-Api-Key:abc12345 a.test', 'curl -H X-Api-Key:§ a.test'],
    ['mysql -e "select 1; select 2" -pabc', 'mysql -e "select 1; select 2" -p§'],
    ['https://dev:p@ss@db.test/a', 'https://dev:§@db.test/a'],
    ['https://x-access-token:abc12345@git.test/a', 'https://x-access-token:§@git.test/a'],
    ['TOKEN=a;rm -rf /', 'TOKEN=§;rm -rf /'],
    ['TOKEN=a$(rm -rf /)', 'TOKEN=§$(rm -rf /)'],
    ['TOKEN="a`rm -rf /`"', 'TOKEN="§`rm -rf /`"'],
    ['/tmp/token=a/.ssh/id_rsa', '/tmp/token=§/.ssh/id_rsa'],
    ['sshpass -p abc ssh -p 22 db.test', 'sshpass -p § ssh -p 22 db.test'],
  ])('%s loses the secret and nothing else', (text, expected) => {
    expect(marked(redactor.text(text))).toBe(expected);
  });

  test.each([
    'echo "password="; rm -rf /; echo "x"',
    'TOKEN=$(cat ~/.ssh/id_rsa) ./run',
    'TOKEN=$GH_TOKEN PASSWORD="${PW}" ./run',
    'TOKEN= rm -rf /',
    'PWD=/home/dev/project',
    'cat --token ~/.ssh/id_rsa',
    'git push --force origin token:main',
    'https://auth:8080/a?next=b@c.test',
    'docker login --password-stdin registry.test',
    'docker run --name mongo -p 27017:27017 mongo',
    'docker build --secret id=npm,src=/home/dev/.npmrc .',
    'psql --no-password app',
    'mysql -p app; mkdir -pv a',
    'password = getPassword()',
    'max_tokens=4096',
    'PASS: selection works',
    `echo "${pem(['"; rm -rf /home/dev/project; echo "'])}"`,
  ])('%s is kept', (text) => {
    expect(redactor.text(text)).toBe(text);
  });
});

describe('values', () => {
  test.each([
    [
      ['deploy', '--password', 'a b', 'prod'],
      ['deploy', '--password', '§', 'prod'],
    ],
    [
      ['--password=a;b', '--token', '--force'],
      ['--password=§', '--token', '--force'],
    ],
    [
      ['/usr/bin/curl', '-su', 'dev:a b'],
      ['/usr/bin/curl', '-su', 'dev:§'],
    ],
    [
      ['-e', 'PASSWORD=a b'],
      ['-e', 'PASSWORD=§'],
    ],
    [
      ['-c', 'TOKEN=a rm -rf /'],
      ['-c', 'TOKEN=§ rm -rf /'],
    ],
    [
      { password: 123456, Authorization: 'Bearer a' },
      { password: '§', Authorization: 'Bearer §' },
    ],
    [
      { name: 'DB_PASSWORD', value: 'a' },
      { name: 'DB_PASSWORD', value: '§' },
    ],
    [
      { 'set-cookie': ['a=b'], [github]: 1 },
      { 'set-cookie': ['§'], '§': 1 },
    ],
    [
      { program: 'mysql', args: ['-pabc', 'app'], values: { '-p': 'abc' }, operands: ['app'] },
      { program: 'mysql', args: ['-p§', 'app'], values: { '-p': '§' }, operands: ['app'] },
    ],
    [
      { program: 'git', args: ['--token', 'main', '--secret', 'a', 'main'], operands: ['a', 'main'] },
      { program: 'git', args: ['--token', '§', '--secret', '§', 'main'], operands: ['§', 'main'] },
    ],
  ])('%j', (value, expected) => {
    expect(markedValue(redactor.value(value))).toEqual(expected);
  });

  test('a clean value is given back itself', () => {
    const value = { env: { credentials: ['GH_TOKEN'] }, classes: ['secret'], secret: true, tokens: 'many' };
    expect(redactor.value(value)).toBe(value);
  });

  test('a generated secret is followed from its source, and a name is not', () => {
    const secret = generated(24);
    const source = { command: `TOKEN=${secret} PASSWORD=production-eu-1; deploy $TOKEN $PASSWORD` };
    const args = redactor.value([`/${secret}`, 'production-eu-1'], source);
    expect(args).toEqual([`/REDACTED_secret_${redactor.fingerprint(secret)}`, 'production-eu-1']);
  });

  test('a __proto__ key stays data', () => {
    const redacted = redactor.value(JSON.parse('{"__proto__": {"password": "a"}}'));
    expect(marked(JSON.stringify(redacted))).toBe('{"__proto__":{"password":"§"}}');
  });

  test('lone surrogates are mended for a record, and left for the model', () => {
    expect(redactor.value({ '\ud800': ['a\udc00'] })).toEqual({ '\ufffd': ['a\ufffd'] });
    expect(forModel('a\udc00')).toBe('a\udc00');
  });
});

describe('private keys', () => {
  const encoding = (more) => ({ privateKeyEncoding: { format: 'pem', ...more } });
  const cipher = { cipher: 'aes-128-cbc', passphrase: 'test' };
  const keys = [
    ['ed25519', encoding({ type: 'pkcs8' })],
    ['ec', { namedCurve: 'P-256', ...encoding({ type: 'sec1', ...cipher }) }],
    ['rsa', { modulusLength: 1024, ...encoding({ type: 'pkcs1' }) }],
  ].map(([type, options]) => generateKeyPairSync(type, options).privateKey);

  test.each([
    ['as it is', (lines) => lines.join('\n')],
    ['with CRLF', (lines) => lines.join('\r\n')],
    ['in JSON', (lines) => JSON.stringify({ key: lines.join('\n') })],
    ['on one line', (lines) => lines.join(' ')],
    ['cut short', (lines) => lines.slice(0, -2).join('\n')],
    ['numbered', (lines) => lines.map((line, index) => `  ${index + 1}\t${line}`).join('\n')],
    ['from grep', (lines) => lines.map((line, index) => `keys/a.pem:${index}:${line}`).join('\n')],
    ['in a diff', (lines) => lines.map((line) => `+${line}`).join('\n')],
    ['in source code', (lines) => lines.map((line) => `  "${line}\\n" +`).join('\n')],
    ['as a list', (lines) => lines],
    ['as a list of records', (lines) => lines.map((text, number) => ({ number, text }))],
  ])('are found %s', (_, show) => {
    for (const key of [...keys, pem(KEY_LINES)]) {
      const lines = key.trim().split('\n');
      const seen = JSON.stringify(forModel(show(lines)));
      expect(lines.filter((line) => /^[\w+/=]{8,}$/.test(line) && seen.includes(line))).toEqual([]);
      expect(seen).toContain('BEGIN');
    }
  });
});

describe('what the model reads', () => {
  const secret = generated(40);

  test.each([
    'API_KEY=§',
    'aws_secret_access_key = §',
    'postgres://app:§@db.test',
    'Authorization: Bearer §',
  ])('%s loses a generated value', (setting) => {
    expect(marked(forModel(setting.replace('§', secret)))).toBe(setting);
  });

  test('hardly any generated value is missed', () => {
    const settings = Array.from({ length: 2000 }, (_, seed) => `API_KEY=${generated(32, seed)}`);
    expect(settings.filter((setting) => forModel(setting) === setting).length).toBeLessThan(5);
  });

  test.each([
    'password = getPassword()',
    'const token = options.oauth2Client.b64Token;',
    'PASSWORD=postgres',
    'postgres://user:password@localhost/app',
    'Authorization: Bearer <token>',
    `AKIA${'IOSFODNN7'}EXAMPLE`,
    `aws_secret_access_key = ${'wJalrXUtnFEMI'}/K7MDENG/bPxRfiCYEXAMPLEKEY`,
    `ghp_${'x'.repeat(36)}`,
    `"integrity": "sha512-${generated(86)}=="`,
    pem(['...']),
  ])('%s is kept', (text) => {
    expect(redactor.forModel(text)).toEqual({ value: text, redactions: [] });
  });
});

test('only a placeholder made with this key counts as issued', () => {
  const placeholder = redactor.text(github);
  expect(createRedactor('test key').findIssued({ edits: [`a${placeholder}b`] })).toBe(placeholder);
  expect(createRedactor('other key').findIssued(placeholder)).toBeUndefined();
  expect(redactor.findIssued('REDACTED_github-token_0123456789abcdef0123')).toBeUndefined();
});

describe('any mixture', () => {
  const planted = fc.constantFrom(...PLANTED);
  const mixtures = (item) => fc.array(item, { maxLength: 8 });

  test('loses every secret, and redacting again changes nothing', () => {
    fc.assert(
      fc.property(mixtures(planted), fc.constantFrom('\n', ' && ', ' | '), (items, separator) => {
        const texts = items.map(({ text }) => text);
        const once = redactor.value({ joined: texts.join(separator), texts });
        for (const { secret } of items) expect(JSON.stringify(once)).not.toContain(secret);
        expect(redactor.value(once)).toBe(once);
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  test('of fragments is stable too', () => {
    const words = [
      'token',
      'password',
      '--password ',
      'cookie',
      'Bearer ',
      'mysql -p',
      'curl -u ',
      '://',
      github,
    ];
    const fragment = fc.constantFrom(...words, 'abc123', ...' =:"\'/@;$\\\n'.split(''));
    fc.assert(
      fc.property(mixtures(fragment), (fragments) => {
        const once = redactor.text(fragments.join(''));
        expect(once).not.toContain(github);
        expect(redactor.text(once)).toBe(once);
      }),
      { seed: 1, numRuns: 20_000 },
    );
  });
});

test.each(['eyJ', 'ghp_', 'sk-proj-', 'password=', 'bearer ', 'curl -u ', '-----BEGIN PRIVATE KEY-----\n'])(
  'megabytes after %j do not overflow the stack',
  (start) => {
    const text = `${start}${'aB3'.repeat(3_000_000)} é→ ${github}`;
    expect(marked(redactor.text(text)).endsWith('→ §')).toBe(true);
  },
);
