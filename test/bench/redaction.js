// Usage: node test/bench/redaction.js
import { readFileSync } from 'node:fs';
import { loadavg } from 'node:os';
import { build } from 'esbuild';
import { generated, KEY_LINES, pem, TOKENS } from '../support/secrets.js';

const { outputFiles } = await build({
  entryPoints: ['src/secrets/index.ts'],
  bundle: true,
  platform: 'node',
  format: 'esm',
  write: false,
});
const { createRedactor } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
const redactor = createRedactor('benchmark');

const numbered = (line) => Array.from({ length: 5000 }, (_, index) => line(index)).join('\n');
const TEXTS = {
  'source code': readFileSync('node_modules/@types/node/crypto.d.ts', 'utf8'),
  'lock file': readFileSync('package-lock.json', 'utf8'),
  base64: generated(100_000),
  'log, a token in 1 line of 50': numbered(
    (index) => `12:00:01 GET https://api.test/items/${index} 200 ${index % 50 ? '' : TOKENS['github-token']}`,
  ),
  'only private keys': `${pem(KEY_LINES)}\n`,
  'only distinct passwords': numbered((index) => `password=${generated(12, index)}`),
  ...Object.fromEntries(
    ['a', ' ', 'eyJ', 'sk-', 'token', 'token:', 'token ', 'token="', 'pwd=$', '://a:', 'bearer ', 'cookie: ']
      .concat(' -p', 'mysql -p ', 'curl -u ', '-----BEGIN PRIVATE KEY----- a ', 'REDACTED_')
      .map((unit) => [`repeated ${JSON.stringify(unit)}`, unit]),
  ),
};

function milliseconds(runs, work) {
  const times = Array.from({ length: runs }, () => {
    const start = process.cpuUsage();
    work();
    const { user, system } = process.cpuUsage(start);
    return (user + system) / 1000;
  });
  return Number(Math.min(...times).toFixed(1));
}

const rows = {};
for (const [name, unit] of Object.entries(TEXTS)) {
  const [small, large] = [1e6, 1e7].map((size) => Buffer.alloc(size, unit).toString());
  rows[name] = {
    'record, 1 MB': milliseconds(4, () => redactor.text(small)),
    'model, 1 MB': milliseconds(4, () => redactor.forModel(small)),
    'record, 10 MB': milliseconds(1, () => redactor.text(large)),
  };
}
console.log('Processor time in ms');
console.table(rows);

const facts = {
  hook: 'tool.execute.before',
  host: 'claude-code',
  user: 'dev',
  workspace: '/home/dev/project',
  tool: 'shell',
  commands: [
    { program: 'git', args: ['log', '--oneline', '-n', '20'], subcommand: 'log', cwd: '/home/dev/project' },
    { program: 'grep', args: ['-i', 'fix', 'src/index.ts'], flags: ['-i'], cwd: '/home/dev/project' },
  ],
  files: [{ path: '/home/dev/project/src/index.ts', op: 'read', recursive: false, classes: [] }],
  network: [],
  unknown: [],
};
const perCall = milliseconds(20, () => {
  for (let call = 0; call < 1000; call++) redactor.value(facts);
});
console.log(`One call's facts, no secret: ${perCall} µs. Load average ${loadavg()[0]}`);
