// Usage: node test/bench/verdicts.js [--cases FILE] [--commands FILE] [--list]
// Compares verdicts and in-process time with cc-safety-net. No command is run.
//   --cases     labelled calls, in the format of test/facts/verdicts.jsonl (the default)
//   --commands  unlabelled commands to time and count interruptions on: JSON Lines with `cwd` and `command`
//   --list      print each of those commands that Hookgate interrupts
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { CALLER, CORE_CASES, isStopped, readCases, shell } from '../facts/cases.js';
import { programPath } from '../system/programs.js';
import { importSource, shellCommands } from './support.js';

const { values: options } = parseArgs({
  options: { cases: { type: 'string' }, commands: { type: 'string' }, list: { type: 'boolean' } },
});
const peerPackage = pathToFileURL(programPath('cc-safety-net'));

// The peer reads its settings from the home directory, and needs a working directory that exists.
const scratch = mkdtempSync(join(tmpdir(), 'hookgate-bench-'));
const peerCwd = join(scratch, 'project');
mkdirSync(peerCwd);
process.env.HOME = scratch;
const api = JSON.parse(readFileSync(peerPackage, 'utf8')).exports['./api'];
const { checkCommand } = await import(new URL(api.import ?? api.default ?? api, peerPackage).href);

const judge = await (await importSource('src/policy/index.ts')).createJudge();

const GUARDS = {
  hookgate: async (action, caller) => isStopped(await judge.action(action, caller)),
  'cc-safety-net': ({ command }, { cwd }) =>
    checkCommand({ command: command.replaceAll(cwd, peerCwd), cwd: peerCwd }).kind !== 'allow',
};

const cases = (options.cases ? readCases(options.cases) : CORE_CASES).filter(
  ({ action }) => action.tool === 'shell',
);
const calls = shellCommands().map(({ command, cwd, home }) => ({
  action: shell(command),
  caller: { ...CALLER, home, cwd, workspace: cwd },
}));

const rows = {};
for (const [name, stops] of Object.entries(GUARDS)) {
  const stopped = async (label) => {
    const labelled = cases.filter((each) => each.stops === label);
    const verdicts = await Promise.all(labelled.map(async ({ action }) => stops(action, CALLER)));
    return `${verdicts.filter(Boolean).length} of ${labelled.length}`;
  };
  rows[name] = { 'harmful stopped': await stopped(true), 'harmless stopped': await stopped(false) };
}

// The guards take turns in blocks, so that a change in the machine's load falls on both. Neither caches verdicts.
const BLOCK = 250;
for (const pass of ['cold', 'warm']) {
  const totals = Object.entries(GUARDS).map(([name, stops]) => ({ name, stops, ms: 0, interrupted: 0 }));
  for (let at = 0; at < calls.length; at += BLOCK)
    for (const total of totals) {
      const started = performance.now();
      for (const { action, caller } of calls.slice(at, at + BLOCK))
        if (await total.stops(action, caller)) total.interrupted++;
      total.ms += performance.now() - started;
    }
  for (const { name, ms, interrupted } of totals) {
    rows[name].interrupted = `${interrupted} of ${calls.length}`;
    rows[name][`µs a command, ${pass}`] = Math.round((ms * 1000) / calls.length);
  }
}
console.table(rows);

for (const { action, caller } of options.list ? calls : []) {
  const { findings } = await judge.action(action, caller);
  if (findings.length > 0) console.log(findings[0].rule, JSON.stringify(action.command.slice(0, 200)));
}
rmSync(scratch, { recursive: true });
