import { createJudge, loadPolicy } from '../../src/policy/index.js';
import { scratchDirectory } from '../support/scratch.js';

export const CALLER = {
  host: 'test',
  user: 'dev',
  userProven: false,
  home: '/home/dev',
  cwd: '/home/dev/project',
  workspace: '/home/dev/project',
  taskId: 'task-1',
};

export const shell = (command) => ({ tool: 'shell', command });

/** A judge whose policy directory holds `files`, or just this text as its policy.yaml. */
export async function judgeWith(files, options) {
  const directory = scratchDirectory(typeof files === 'string' ? { 'policy.yaml': files } : files);
  return createJudge({ policy: { current: await loadPolicy(directory, options) } });
}

export const rulesOf = ({ findings }) => [...new Set(findings.map(({ rule }) => rule))];
