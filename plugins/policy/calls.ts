import type { Action } from '../../src/hooks/action.js';
import type { PermissionRequest } from '../../src/hooks/schemas.js';
import type { Judge } from '../../src/policy/index.js';
import { consult, type Hooks } from './consult.js';

function actionsOf({ resourceType, action, resourcePath }: PermissionRequest, tool: string): Action[] {
  if (resourceType === 'network') return [{ tool: 'fetch', urls: [resourcePath] }];
  if (resourceType === 'skill') return [{ tool: 'skill', name: resourcePath }];
  if (resourceType !== 'file') return [{ tool: 'other', name: tool }];
  const paths = [resourcePath];
  if (action === 'read' || action === 'write') return [{ tool: action, paths }];
  return [
    { tool: 'read', paths },
    { tool: 'write', paths },
  ];
}

export function judgeCalls(hooks: Hooks, judge: Judge): void {
  hooks.on('tool.execute.before', ({ tool }, _output, context) => {
    const action = context.action ?? {
      tool: 'unreadable',
      name: tool,
      problem: 'its arguments are not known',
    };
    return consult(context, (facts) => judge.action(action, context, facts));
  });

  hooks.on('permission.ask', ({ tool, requests }, _output, context) =>
    consult(context, (facts) => {
      const occasion = { hook: 'permission.ask' as const, ...facts };
      if (context.action) return judge.action(context.action, context, occasion);
      const actions = requests.flatMap((request) => actionsOf(request, tool));
      const [first] = actions;
      if (first && actions.length === 1) return judge.action(first, context, { ...occasion, requests });
      const alike = first && first.tool !== 'other' && actions.every((action) => action.tool === first.tool);
      return judge.event(actions, context, { ...occasion, tool: alike ? first.tool : tool, requests });
    }),
  );
}
