import type { Problem } from './host.js';

export const error = (problem: string, fix: string): Problem => ({ level: 'error', problem, fix });
export const warning = (problem: string, fix: string): Problem => ({ level: 'warning', problem, fix });
export const hasError = (problems: Problem[]) => problems.some(({ level }) => level === 'error');

/** The fix for whatever `connect` would write again. */
export const reconnect = (host: string) => `Run: hookgate connect ${host}`;
