import type { Action, ToolTable } from '../hooks/action.js';
import { definePlugin, type Plugin } from '../hooks/plugin.js';
import type { ToolsSetting } from '../hooks/tool-mapping.js';
import { claudeCodeTools } from './claude-code/tools.js';
import { codexTools } from './codex/tools.js';
import { dshTools } from './dsh/tools.js';
import { geminiCliTools } from './gemini-cli/tools.js';
import { customTools, neutralTools } from './neutral-tools.js';
import { opencodeMcpTools, opencodeTools } from './opencode/tools.js';
import { opendeskTools } from './opendesk/tools.js';

/** Where hosts share a name, the earlier table reads the arguments of both. OpenDesk's is loose, so it is last. */
const HOST_TOOLS = new Map<string | undefined, ToolTable>([
  ['claude-code', claudeCodeTools],
  ['codex', codexTools],
  ['gemini-cli', geminiCliTools],
  ['opencode', opencodeTools],
  ['dsh', dshTools],
  ['opendesk', opendeskTools],
]);

/** Tries the operator's table, the named host's, the neutral one, and then every host's. */
export function createToolLookup(setting: ToolsSetting) {
  const custom = customTools(setting);
  const remaining = [neutralTools, ...HOST_TOOLS.values()];
  return (host: string | undefined, name: string, args: unknown): Action | undefined => {
    let action = custom(name, args) ?? HOST_TOOLS.get(host)?.(name, args);
    for (const table of remaining) action ??= table(name, args);
    return action ?? (host === 'opencode' ? opencodeMcpTools(name, args) : undefined);
  };
}

/** Translates any host's tool call, and never throws. */
export function createToolResolver(custom: ToolsSetting = {}) {
  const lookUp = createToolLookup(custom);
  const lookUpUnmapped = createToolLookup({});
  const mapped = custom.map && customTools(custom);
  return (host: string | undefined, name: string, args: unknown): Action => {
    const action = lookUp(host, name, args) ?? { tool: 'other', name };
    if (!mapped?.(name, args)) return action;
    const unmapped = lookUpUnmapped(host, name, args) ?? { tool: 'other', name };
    // Arguments that only the mapping can read show a tool that merely shares its name with a host's.
    return unmapped.tool === 'unreadable' && action.tool !== 'other' ? action : { ...action, unmapped };
  };
}

/** Carries out `unmapped: ask`. */
export function unmappedToolsPlugin(custom: ToolsSetting = {}): Plugin {
  const lookUp = createToolLookup(custom);
  return definePlugin({
    id: 'unmapped-tools',
    failureMode: 'closed',
    setup({ hooks }) {
      if (custom.unmapped !== 'ask') return;
      hooks.on('tool.execute.before', ({ tool }, _output, context) => {
        if (lookUp(context.host, tool, context.args)) return;
        context.findings.push({
          rule: 'unmapped_tool',
          effect: 'ask',
          reason: 'Hookgate does not know what this tool does',
          advice: 'An operator can describe it under tools.map in hookgate.yaml.',
        });
      });
    },
  });
}
