export { createJudge, Judge, type JudgeOptions, type Occasion } from './judge.js';
export { LivePolicy, type PolicyActivation } from './live.js';
export { loadPolicy } from './load.js';
export { PolicyMemory } from './memory.js';
export { Policy, type Verdict } from './policy.js';
export { judgeOfState, readPolicyStatus, type PolicyStatus } from './status.js';
export type { PolicyInput } from './input.js';
