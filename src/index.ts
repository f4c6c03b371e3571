export type { Action } from './hooks/action.js';
export type { HookContext } from './hooks/context.js';
export type { Effect, Finding } from './hooks/finding.js';
export { definePlugin } from './hooks/plugin.js';
export type {
  Approval,
  FailureMode,
  HookCallback,
  Plugin,
  PluginContext,
  Registration,
  Settlement,
} from './hooks/plugin.js';
export { HOOK_SCHEMAS, OPENDESK_PLUGIN_HOOK_NAMES } from './hooks/schemas.js';
export type {
  HookInput,
  HookOutput,
  PermissionRequest,
  PluginChatRequestInput,
  PluginHookName,
} from './hooks/schemas.js';
