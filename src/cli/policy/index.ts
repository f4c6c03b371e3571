import type { Command } from 'commander';
import { HookgateError, messageOf } from '../../errors.js';
import { FleetPolicy } from '../../fleet/policy/index.js';
import { readEnrolment } from '../../fleet/sidecar/enrolment.js';
import { readPrivateKey } from '../../fleet/policy/keys.js';
import { signBundle } from '../../fleet/policy/signatures.js';
import { printable } from '../../support/printable.js';
import { registerKeys } from './keys.js';
import { loadChosenPolicy, withOpaOption } from './options.js';
import { registerReleases } from './releases.js';
import { registerReplay } from './replay.js';
import { plural } from './report.js';
import { test } from './test.js';
import { stateOf } from '../state-option.js';

async function init(directory: string): Promise<void> {
  const { writeStarter } = await import('../../policy/starter.js');
  console.log(`Wrote ${writeStarter(directory).join(', ')} in ${directory}

  hookgate policy test ${directory}      checks it
  hookgate policy replay ${directory}    tries it on recorded calls
  hookgate serve --policy ${directory}   enforces it`);
}

async function build(
  directory: string,
  { output, key }: { output: string; key?: string },
  command: Command,
): Promise<void> {
  const [{ packBundle }, { writeFile }] = await Promise.all([
    import('../../policy/bundle.js'),
    import('atomically'),
  ]);
  const policy = await loadChosenPolicy(directory, command);
  const archive = await packBundle(policy.bundle);
  await writeFile(output, key ? await signBundle(archive, readPrivateKey(key)) : archive).catch(
    (cause: unknown) => {
      throw new HookgateError('unavailable', `Cannot write ${output}: ${messageOf(cause)}`, { cause });
    },
  );
  console.log(
    `Wrote ${output}: revision ${policy.revision}, ${plural(Object.keys(policy.catalog).length, 'rule')}`,
  );
}

async function rules(
  source: string | undefined,
  options: { json?: boolean },
  command: Command,
): Promise<void> {
  const { modeOf } = await import('../../policy/settings.js');
  const { catalog, settings } = await loadChosenPolicy(source, command);
  const all = Object.entries(catalog)
    .map(([rule, info]) => ({ rule, ...info, ...settings.rules[rule], mode: modeOf(settings, rule) }))
    .sort((left, right) => left.rule.localeCompare(right.rule));
  if (options.json) return console.log(JSON.stringify({ rules: all }));
  const width = Math.max(...all.map(({ rule }) => rule.length));
  for (const { rule, title = '', mode, effect, guard } of all) {
    const notes = [mode !== 'enforce' && mode, effect, guard && 'takes no exceptions']
      .filter(Boolean)
      .join(', ');
    console.log(printable(`${rule.padEnd(width)}  ${title}${notes && ` (${notes})`}`));
  }
}

async function status(options: { json?: boolean }, command: Command): Promise<void> {
  const { readPolicyStatus } = await import('../../policy/status.js');
  const state = stateOf(command);
  const found = readPolicyStatus(state);
  if (!found) throw new HookgateError('not_found', `No gateway has run on ${state.path} yet.`);
  const fleetPolicy = await FleetPolicy.open(state);
  const { release: fleet, refusal: fleetProblem } = fleetPolicy.status();
  if (found.failure ?? fleetProblem) process.exitCode = 1;
  const enrolment = readEnrolment(state);
  const auditOnly = enrolment && !enrolment.policyKey;
  if (options.json)
    return console.log(JSON.stringify({ ...found, fleet, auditOnly, fleetProblem: fleetProblem?.reason }));
  console.log(
    `Source    ${found.source ?? 'the default pack'}\nRevision  ${found.revision}, since ${found.activatedAt}\nMode      ${found.mode}`,
  );
  if (fleet) console.log(printable(`Fleet     release ${fleet.serial}, revision ${fleet.revision}`));
  if (auditOnly) console.log('Fleet     audit only: its invite had no policy key, so it enforces no release');
  if (fleetProblem) console.log(printable(`Fleet     ${fleetProblem.reason}`));
  if (found.unguarded?.length) console.log(`Guard     not enforced: ${found.unguarded.join(', ')}`);
  if (found.failure)
    console.log(
      `\nThe edit of ${found.failure.time} is broken, so that revision stays in force:\n${found.failure.message.split('\n').map(printable).join('\n')}`,
    );
}

export function register(program: Command): void {
  const policy = program
    .command('policy')
    .description("write, test, build and publish your organisation's policy");
  const json = ['--json', 'print JSON'] as const;

  policy
    .command('init <dir>')
    .description('write a first policy with an example rule and tests')
    .action(init);
  withOpaOption(policy.command('test <dir>'))
    .description('run the YAML cases and Rego tests; exits 1 when one fails')
    .option(...json)
    .action(test);
  registerReplay(policy);
  withOpaOption(policy.command('build <dir>'))
    .description('write an OPA bundle that --policy accepts without opa')
    .requiredOption('-o, --output <file>', 'where to write it')
    .option('--key <file>', 'sign it with this private key, as `opa build --signing-key` does')
    .action(build);
  withOpaOption(policy.command('rules [dir]'))
    .description("list the rules of a policy, or of the gateway's")
    .option(...json)
    .action(rules);
  policy
    .command('status')
    .description('show which policy the gateway last loaded; exits 1 while an edit is broken')
    .option(...json)
    .action(status);
  registerKeys(policy);
  registerReleases(policy);
}
