// Usage: node test/bench/overview.js DIRECTORY, after `node test/bench/audit.js 1000000 DIRECTORY` has filled it.
// Times the count behind each period of the console's overview. It only reads.
import { loadavg } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';

const MINUTE = 60_000;
const PERIODS = {
  '1h': [MINUTE, 60],
  '24h': [30 * MINUTE, 48],
  '7d': [240 * MINUTE, 42],
  '30d': [1440 * MINUTE, 30],
};

const outfile = 'dist/chunks/bench-overview.js';
const contents = ['audit/reader', 'state'].map((path) => `export * from './src/${path}.ts';`).join('');
await build({
  stdin: { contents, resolveDir: '.' },
  outfile,
  bundle: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
});
const { openAuditReader, StateDirectory } = await import(`../../${outfile}`);

for (const [name, [width, count]] of Object.entries({ ...PERIODS, all: [2880 * MINUTE, 30] })) {
  const audit = await openAuditReader(new StateDirectory(join(process.argv[2], 'state')));
  const [newest] = (await audit.query({ limit: 1 })).records;
  const start = (Math.floor(Date.parse(newest.time) / width) + 1 - count) * width;
  for (const run of ['first', 'again']) {
    const [began, used] = [performance.now(), process.cpuUsage()];
    const { hosts } = await audit.summary({ start, width, count });
    const { user, system } = process.cpuUsage(used);
    const verdicts = hosts.reduce((total, host) => total + host.verdicts, 0);
    console.log(
      `${name} ${run}: ${Math.round(performance.now() - began)} ms, processor ${Math.round((user + system) / 1000)} ms, ` +
        `${verdicts} verdicts among ${newest.seq} records (load ${loadavg()[0].toFixed(1)})`,
    );
  }
  await audit.close();
}
