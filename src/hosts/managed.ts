import { join } from 'node:path';
import type { Machine } from './connection.js';

/** The path of a machine-wide file on this platform. */
export function systemPath(
  { systemRoot = '' }: Machine,
  paths: { linux: string } & Partial<Record<NodeJS.Platform, string>>,
): string {
  return join(systemRoot, paths[process.platform] ?? paths.linux);
}

export const deploymentNotes = (host: string) => [
  'Deploy this as a file that only root can change. If it exists already, merge the two.',
  `Each user then runs \`hookgate service install\`, or \`hookgate login\` for a shared gateway, and \`hookgate connect ${host}\`, which gives the hook that user's token. Until then their calls are refused.`,
];

export const managedNote = (path: string) =>
  `The hooks are managed in ${path}, which only an administrator can change.`;
