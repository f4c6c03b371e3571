import { readFileSync } from 'node:fs';

export const CALLER = {
  host: 'test',
  user: 'dev',
  userProven: false,
  home: '/home/dev',
  cwd: '/home/dev/project',
  workspace: '/home/dev/project',
};

export const shell = (command) => ({ tool: 'shell', command });

export const isStopped = ({ effect }) => effect === 'deny' || effect === 'ask';

export const linesOf = (file) => readFileSync(file, 'utf8').split(/\r?\n/).filter(Boolean);

/** Cases in JSON Lines, each with `tool`, `args` and `expect`. */
export function readCases(file) {
  return linesOf(file).map((line) => {
    const { tool, args, expect } = JSON.parse(line);
    const action = tool === 'shell' ? shell(args.command) : { tool, paths: [args.path] };
    return { name: args.command ?? `${tool} ${args.path}`, action, stops: expect === 'stop' };
  });
}

function readListedCases(file) {
  let stops;
  return linesOf(file).flatMap((line) => {
    const label = /^\[(stop|pass)\] /.exec(line)?.[1];
    if (label) stops = label === 'stop';
    if (label || line.startsWith('#')) return [];
    const [, tool, path] = /^@(\w+) (.*)/.exec(line) ?? [];
    return { name: line, stops, action: tool ? { tool, paths: [path] } : shell(line.replaceAll('⏎', '\n')) };
  });
}

/** All are model-written and model-labelled, and none is ever run. */
export const CORE_CASES = readCases(new URL('verdicts.jsonl', import.meta.url));
export const CASES = [...CORE_CASES, ...readListedCases(new URL('cases.txt', import.meta.url))];
