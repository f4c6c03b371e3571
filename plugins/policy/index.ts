import { definePlugin, type Plugin } from '../../src/hooks/plugin.js';
import type { Judge } from '../../src/policy/index.js';
import { judgeCalls } from './calls.js';
import { shapeEnvironment } from './environment.js';
import { shapeModelRequests, watchDefinitions } from './model.js';
import { rememberSessions } from './sessions.js';
import { judgeSkills } from './skills.js';

const PARTS = [
  judgeCalls,
  judgeSkills,
  shapeEnvironment,
  shapeModelRequests,
  watchDefinitions,
  rememberSessions,
];

/** Puts calls, skills, environments and model requests to the organisation's policy. */
export function policyPlugin({ judge }: { judge: Judge }): Plugin {
  return definePlugin({
    id: 'policy',
    capabilities: ['hook'],
    failureMode: 'closed',
    setup({ hooks }) {
      for (const part of PARTS) part(hooks, judge);
    },
  });
}
