import type { Command } from 'commander';
import { diagnose, type Diagnosis, type HostDiagnosis } from '../hosts/diagnosis.js';
import type { Problem } from '../hosts/host.js';
import { HOSTS } from '../hosts/index.js';
import { hasError } from '../hosts/problem.js';
import { printable } from '../support/printable.js';
import { serviceProblems } from '../service/index.js';
import { describeFleet, fleetProblems, reportHosts } from './fleet-status.js';
import { machineOf } from './machine.js';

const STATUS_TEXT: Record<HostDiagnosis['status'], string> = {
  enforcing: 'enforcing. Its hook carried a probe to the gateway and brought back the refusal.',
  failing: 'NOT WORKING',
  'not-connected': 'not connected',
};

export function register(program: Command): void {
  program
    .command('doctor')
    .description('prove that each connected host is enforcing; exits 1 if one is not')
    .option('--json', 'print the findings as JSON')
    .action(async ({ json }: { json?: boolean }, command: Command) => {
      const machine = machineOf(command);
      const diagnosis = await diagnose(machine, HOSTS);
      if (diagnosis.gateway.url) diagnosis.gateway.problems.push(...serviceProblems(machine));
      const status = await reportHosts(machine, 'doctor', diagnosis.hosts);
      const fleet = status && { ...status, problems: fleetProblems(status) };
      if (fleet && hasError(fleet.problems)) diagnosis.ok = false;
      console.log(json ? JSON.stringify({ ...diagnosis, fleet }, undefined, 2) : report(diagnosis));
      if (fleet && !json) console.log(`\n${section(describeFleet(fleet), fleet.problems)}`);
      if (!diagnosis.ok) process.exitCode = 1;
    });
}

function report({ gateway, hosts }: Diagnosis): string {
  const state = gateway.url ? `ready at ${gateway.url}, with policy ${gateway.policyRevision}` : 'NOT READY';
  return [
    section(`Gateway: ${state}`, gateway.problems),
    ...hosts.map(({ title, status, problems }) => section(`${title}: ${STATUS_TEXT[status]}`, problems)),
  ].join('\n\n');
}

function section(heading: string, problems: Problem[]): string {
  const lines = problems.flatMap(({ level, problem, fix }) => [`  ${level}: ${problem}`, `    ${fix}`]);
  return [
    heading,
    ...lines.flatMap((line) => line.split('\n').map((part, index) => (index ? `    ${part}` : part))),
  ]
    .map(printable)
    .join('\n');
}
