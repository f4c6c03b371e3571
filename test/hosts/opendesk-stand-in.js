// OpenDesk cannot be run in tests. This follows what its 0.3 source does: how it dispatches hooks, what a failure
// does at each one, and the order of one call. Its tools only note that they ran.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { OPENDESK_PLUGIN_HOOK_NAMES } from '../../src/hooks/schemas.js';

const SHELL = 'terminal-executeBash';
const SKILL_CALL = 'skill-manager-CallSkillTool';
const TOOLS = [SHELL, SKILL_CALL, 'filemgr-readFile', 'filemgr-writeFile'];

const isStrings = (values, orElse) =>
  Object.values(values).every((value) => typeof value === 'string' || value === orElse);
const VALID = {
  operation: (value) => ['allow', 'deny'].includes(value),
  decision: (value) => ['ask', 'allow', 'deny'].includes(value),
  headers: (value) => isStrings(value, ''),
  env: (value) => isStrings(value, undefined),
  description: (value) => value.trim() !== '',
  parameters: (value) => typeof value.safeParse === 'function' && value.toJSONSchema().type === 'object',
};

function copyOf(output) {
  const copy = { ...output };
  for (const name of ['headers', 'env', 'deny']) if (copy[name]) copy[name] = { ...copy[name] };
  for (const name of ['args', 'metadata', 'resultObject'])
    if (copy[name]) copy[name] = structuredClone(copy[name]);
  return copy;
}

function resolveName(written) {
  const name = written.replaceAll('=', '-').toLowerCase();
  return TOOLS.find((tool) => tool.toLowerCase() === name || tool.toLowerCase().endsWith(`-${name}`));
}

export class OpenDesk {
  /** What the tools were run with. */
  ran = [];
  prompts = [];
  registrations = [];

  /** `environment` is what a command inherits, `outputOf(args)` a tool's result, and `userAgrees` every answer. */
  constructor({ workspace, hookNames = OPENDESK_PLUGIN_HOOK_NAMES, ...behaviour }) {
    Object.assign(
      this,
      { workspace, hookNames, environment: {}, outputOf: () => 'done', userAgrees: true },
      behaviour,
    );
  }

  async install(folder) {
    const manifest = JSON.parse(readFileSync(join(folder, 'opendesk.plugin.json'), 'utf8'));
    const { default: plugin } = await import(pathToFileURL(join(folder, manifest.entry)).href);
    if (manifest.schemaVersion === 1 && manifest.apiVersion === 1 && manifest.id === plugin.id)
      await this.activate(plugin);
  }

  /** A plugin whose `setup` throws is left out, and the host carries on. */
  async activate(plugin) {
    const own = [];
    const on = (name, callback, { failureMode = plugin.failureMode } = {}) => {
      if (!this.hookNames.includes(name)) throw new Error(`plugin.hook_unknown:${name}`);
      if (!plugin.capabilities.includes('hook')) throw new Error('plugin.capability_not_declared:hook');
      own.push({ name, callback, failureMode });
    };
    try {
      await plugin.setup({ hooks: { on }, options: {} });
      this.registrations.push(...own);
    } catch {}
  }

  /** The chain does not stop at a refusal: the last writer wins. */
  async fire(hook, input, output) {
    for (const { callback, failureMode } of this.registrations.filter(({ name }) => name === hook)) {
      try {
        const copy = copyOf(output);
        await callback(input, copy);
        for (const [name, isValid] of Object.entries(VALID))
          if (name in output && !isValid(copy[name])) throw new Error(`invalid ${name}`);
        output = copy;
      } catch (error) {
        if (failureMode === 'closed') throw error;
      }
    }
    return output;
  }

  /** Gives what the model reads. With `requests`, the host's rules say "ask", by default before any other stage. */
  async call(tool, args, { callId = `call-${Math.random()}`, requests, permissionLast } = {}) {
    const input = { tool, taskId: 'task', callId, workspace: this.workspace };
    const gate = (hook, more, output) =>
      this.fire(hook, { ...input, ...more }, output).catch(() => ({ deny: { message: 'A plugin failed.' } }));
    const shell = tool === SHELL && { shellType: 'bash' };

    if (!permissionLast && !(await this.#permits(input, requests))) return 'The user refused.';
    let prepared = await gate('tool.validate.before', {}, { args });
    if (shell && !prepared.deny) prepared = await gate('shell.execute.before', shell, prepared);
    if (prepared.deny) return prepared.deny.message;
    args = resolveName(tool) === SHELL ? { timeout: 30_000, ...prepared.args } : prepared.args;
    if (permissionLast && !(await this.#permits(input, requests))) return 'The user refused.';
    const { deny } = await gate(
      'tool.execute.before',
      {},
      this.hookNames.includes('tool.validate.before') ? {} : { args },
    );
    if (deny) return deny.message;

    let outcome = await this.#execute(resolveName(tool), args, gate).then(
      (result) => ({ status: 'success', result, resultObject: { output: result, exitCode: 0 } }),
      (error) => ({ status: 'error', result: error.message }),
    );
    // A failure after the call is swallowed, and the unedited result goes on.
    const report = (hook, more) => this.fire(hook, { ...input, args, ...more }, outcome).catch(() => outcome);
    outcome = await report('tool.execute.after');
    if (shell)
      outcome = await report('shell.execute.after', {
        ...shell,
        returnCode: outcome.resultObject?.exitCode ?? null,
      });
    return `${outcome.result}\n${JSON.stringify(outcome.resultObject)}`;
  }

  /** A failure here stops the task. */
  async #permits(input, requests) {
    if (!requests) return true;
    const { decision } = await this.fire('permission.ask', { ...input, requests }, { decision: 'ask' });
    if (decision !== 'ask') return decision === 'allow';
    this.prompts.push(requests);
    return this.userAgrees;
  }

  async #execute(tool, args, gate) {
    if (tool === SKILL_CALL) {
      const name = args.toolName ?? ('command' in args ? 'executeBash' : 'readFile');
      const { deny } = await gate(
        'tool.execute.before',
        { tool: name, callId: `inner-${name}-${Date.now()}` },
        {},
      );
      if (deny) throw new Error(deny.message);
      const inner = args.arguments ?? args.toolArgs ?? args;
      return this.#execute(resolveName(name) ?? name, typeof inner === 'string' ? JSON.parse(inner) : inner);
    }
    const input = { taskId: 'task', workspace: this.workspace, shell: '/bin/bash', command: args.command };
    const { env } = tool === SHELL ? await this.fire('shell.env', input, { env: this.environment }) : {};
    this.ran.push({ tool, args, env });
    return this.outputOf(args);
  }
}
