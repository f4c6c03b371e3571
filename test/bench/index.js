// Usage: npm run bench [-- --commands FILE]
// Every figure that has a target, ours and the peers' in one run. docs/performance.md has the methods.
import { execFileSync } from 'node:child_process';
import { availableParallelism, cpus, loadavg } from 'node:os';

const node = (...args) => execFileSync(process.execPath, args, { stdio: 'inherit' });

node('scripts/install-programs.js', 'opa', 'wrk', 'cc-safety-net');
console.log(
  `${availableParallelism()} cores of ${cpus()[0].model}, ${process.platform}, Node ${process.version}`,
);
for (const name of ['start', 'http', 'hooks', 'verdicts', 'redaction', 'memory']) {
  console.log(`\n# ${name} (load average ${loadavg()[0].toFixed(1)})`);
  node(`test/bench/${name}.js`, ...process.argv.slice(2));
}
