import { CallMemory } from '../../src/hooks/call-memory.js';
import { Pipeline } from '../../src/hooks/pipeline.js';
import { PluginRegistry } from '../../src/hooks/registry.js';
import { SingleHooks } from '../../src/hooks/single-hooks.js';
import { createToolResolver } from '../../src/hosts/tools.js';

export const CALLER = {
  host: 'http',
  user: 'dev',
  userProven: false,
  home: '/home/dev',
  cwd: '/home/dev/project',
  workspace: '/home/dev/project',
  taskId: 't1',
};

/** The hook runtime alone, with one plugin for each `setup` function or plugin given. */
export async function runtimeWith(...plugins) {
  const cleanupErrors = [];
  const settlements = [];
  const registry = new PluginRegistry((id, error) => cleanupErrors.push([id, error.message]));
  for (const [index, plugin] of plugins.entries()) {
    await registry.activate(typeof plugin === 'function' ? { id: `p${index}`, setup: plugin } : plugin);
  }
  await registry.activate({
    id: 'witness',
    setup: ({ hooks }) => hooks.observe((settlement) => void settlements.push(settlement)),
  });

  const parts = [
    { registry, callbackDeadlineMs: 100, redact: (text) => text, onFailure() {} },
    new CallMemory(),
    createToolResolver(),
  ];
  const hooks = new SingleHooks(...parts);
  return {
    registry,
    cleanupErrors,
    settlements,
    pipeline: new Pipeline(...parts),
    fire: (hook, input, output, args) => hooks.fire(CALLER, { hook, input, output }, args),
  };
}
