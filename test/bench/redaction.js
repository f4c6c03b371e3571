// Usage: node test/bench/redaction.js
// What a large shell result costs over HTTP, and what another agent's verdicts take meanwhile.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { generated, KEY_LINES, pem, TOKENS } from '../support/secrets.js';
import { importSource, millisecondsOf, quantile, scratchAccount, startGateway } from './support.js';

const lines = (line) => (bytes) => {
  const all = [];
  for (let size = 0; size < bytes; size += all.at(-1).length + 1) all.push(line(all.length));
  return all.join('\n');
};
const repeated = (unit) => (bytes) => Buffer.alloc(bytes, unit).toString();
const distinct = (length) => {
  const stem = generated(length - 6);
  return (index) => stem + String(index).padStart(6, '0');
};
const [password, token] = [distinct(12), distinct(36)];

const ORDINARY = {
  'source code': repeated(readFileSync('node_modules/@types/node/crypto.d.ts')),
  'lock file': repeated(readFileSync('package-lock.json')),
  base64: repeated(generated(100_000)),
  'log, a token in 1 line of 50': lines(
    (index) => `12:00:01 GET https://api.test/items/${index} 200 ${index % 50 ? '' : TOKENS['github-token']}`,
  ),
};
const WORST = {
  'only private keys': repeated(`${pem(KEY_LINES)}\n`),
  'only distinct passwords': lines((index) => `password=${password(index)}`),
  'only distinct tokens': lines((index) => `ghp_${token(index)}`),
  ...Object.fromEntries(
    [
      'sk-',
      'red',
      'token:',
      'token="',
      'pwd=x ',
      'pwd=$',
      '://a:',
      'cookie: ',
      'mysql -p ',
      'curl -u ',
      'a=1;$a ',
    ]
      .concat('-----BEGIN PRIVATE KEY----- a ')
      .map((unit) => [`repeated ${JSON.stringify(unit)}`, repeated(unit)]),
  ),
};

const redactor = (await importSource('src/secrets/index.ts')).createRedactor('bench');
const account = scratchAccount();
const gateway = await startGateway(account);
let serial = 0;
const shellCall = (taskId) => ({
  tool: 'shell',
  args: { command: `cat notes/${serial++}.txt` },
  taskId,
  workspace: account.project,
});

/** From sending a result to the first byte of the reply, which follows its record. A withheld one never arrives. */
async function timeResult(json, meanwhile) {
  const call = shellCall('large');
  await gateway.read('/v1/calls/before', call);
  const body = `${JSON.stringify(call).slice(0, -1)},"omitUnchanged":true,"result":${json}}`;
  let response;
  const timed = millisecondsOf(async () => (response = await gateway.open('/v1/calls/after', body)));
  await Promise.all([timed, meanwhile?.(() => response !== undefined)]);
  const { withheld } = JSON.parse(Buffer.concat(await response.toArray()));
  return withheld ? Infinity : timed;
}

/** The two scans of a result, for the model and for the record, without HTTP, threads or the disk. */
function scan(json) {
  const text = JSON.parse(json);
  return millisecondsOf(() => redactor.forSummary(redactor.forModel(text).value));
}

async function measure(textOf) {
  const [small, large] = [1e6, 1e7].map((bytes) => JSON.stringify(textOf(bytes)));
  const [scans, times] = [[], []];
  for (let run = 0; run < 7; run++) {
    scans.push(await scan(small));
    times.push(await timeResult(small));
  }
  const verdicts = [];
  const largeMs = await timeResult(large, async (isDone) => {
    while (!isDone()) {
      verdicts.push(await millisecondsOf(() => gateway.read('/v1/calls/before', shellCall('other'))));
      await sleep(2);
    }
  });
  return {
    '1 MB, scans alone': quantile(scans),
    '1 MB': quantile(times),
    '10 MB': Math.round(largeMs),
    'verdict meanwhile': quantile(verdicts),
    'longest verdict': Math.round(Math.max(...verdicts)),
  };
}

const firstMs = await timeResult(JSON.stringify(ORDINARY['source code'](1e6)));
const rows = {};
for (const [name, textOf] of Object.entries({ ...ORDINARY, ...WORST })) rows[name] = await measure(textOf);
await gateway.stop();

console.log(`In ms. The first large result, which starts the thread, took ${Math.round(firstMs)}.`);
console.table(rows);

const worstOf = (texts, figure) => Math.max(...Object.keys(texts).map(figure));
for (const [kind, texts] of Object.entries({ ordinary: ORDINARY, 'worst-case': WORST })) {
  const figures = [
    ['1 MB, scans alone, in ms', worstOf(texts, (name) => rows[name]['1 MB, scans alone']), 30],
    ['1 MB, in ms', worstOf(texts, (name) => rows[name]['1 MB']), 30],
    ['10 MB, in times 1 MB', worstOf(texts, (name) => rows[name]['10 MB'] / rows[name]['1 MB']), 15],
    ["another agent's median verdict, in ms", worstOf(texts, (name) => rows[name]['verdict meanwhile']), 10],
  ];
  for (const [name, figure, limit] of figures)
    console.log(
      `Slowest ${kind} text, ${name}: ${figure.toFixed(1)}. Target: under ${limit}, ${figure < limit ? 'met' : 'NOT met'}.`,
    );
}
