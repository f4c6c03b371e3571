import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { Context } from '@deepseek-ai/cordis';
import Agents from '@deepseek-ai/dsh-agent';
import Files from '@deepseek-ai/dsh-fs-local';
import Jobs from '@deepseek-ai/dsh-jobs-local';
import { Session } from '@deepseek-ai/dsh-session';
import SystemPrompt from '@deepseek-ai/dsh-system-prompt';
import * as jobTools from '@deepseek-ai/dsh-tool-jobs';
import Tools, { defineTool } from '@deepseek-ai/dsh-tools';
import Approval from '@deepseek-ai/dsh-user-approval';
import { onTestFinished, vi } from 'vitest';
import * as plugin from '../../../src/hosts/dsh/plugin-entry.js';
import { startGateway } from '../../support/gateway.js';

export const DENIED = { command: 'touch denied' };
export const ASKED = { command: 'touch asked' };
export const HARMLESS = { command: 'ls' };

const POLICY = `
commands:
  - { name: off_limits, program: touch, args: [denied], effect: deny, reason: This file is off limits }
  - { name: second_look, program: touch, args: [asked], effect: ask, reason: This file needs a second look }
  - { name: watched, program: touch, args: [watched], effect: deny, reason: Only watched }
  - { name: trusted, program: uname, effect: allow, reason: Always fine }
rules: { watched: monitor }
`;

/** A gateway with the rules above. `setup` is the body of an operator's plugin. */
export function gatewayWith({ policy = '', setup = '' } = {}) {
  return startGateway({
    state: {
      'hookgate.yaml': 'policy: policy\nplugins: [operator.mjs]\n',
      'policy/policy.yaml': POLICY + policy,
      'operator.mjs': `export default { id: 'operator', setup({ hooks }) { ${setup} } };`,
    },
  });
}

export const textOf = ({ content }) => content.map(({ text }) => text).join('\n');

/** dsh's real registry, approval, job and file services around our plugin. Its `bash` only notes what it was given. */
export async function startHarness(gateway, { config, settings } = {}) {
  const tokenFile = join(gateway.state, 'agent.token');
  vi.stubGlobal('HOOKGATE_SETTINGS', {
    url: gateway.url,
    tokenFile,
    host: 'dsh',
    home: gateway.home,
    ...settings,
  });
  const ctx = new Context();
  for (const service of [SystemPrompt, Tools, Agents, Approval, Jobs, jobTools, Files])
    await ctx.plugin(service);
  const fiber = await ctx.plugin(plugin, config);
  onTestFinished(() => ctx.fiber.dispose());

  function addTool(name, execute, render = JSON.stringify) {
    const output = {
      schema: { type: 'json' },
      render: (_args, value) => [{ type: 'text', text: render(value) }],
    };
    ctx.tools.register(defineTool({ name, description: name, parameters: {}, output, execute }));
  }
  const ran = [];
  addTool(
    'bash',
    async ({ command, prints = '', exitCode = 0 }) => {
      ran.push(command);
      return { exitCode, stdout: { text: prints, truncated: false } };
    },
    ({ stdout }) => stdout.text,
  );

  /** A real session in an open turn. `notices` fills with what is injected. */
  function addAgent() {
    const id = randomUUID();
    const session = Session.create(id, [], { ...Session.create(id).header, cwd: gateway.project });
    session.append('turn/start', { turn: 1 });
    const notices = [];
    const agent = { id, session, ctx, notices, inject: (message) => notices.push(message) };
    ctx.agents.register(agent);
    return agent;
  }
  const agent = addAgent();
  const call = (name, args, more) =>
    ctx.tools.execute({
      callId: 'call',
      name,
      arguments: args,
      agent,
      signal: new AbortController().signal,
      ...more,
    });

  /** A person at dsh's prompt, who always says `outcome`. Gives the list of questions. */
  function answerWith(outcome) {
    const questions = [];
    ctx.on('approval/request', async (question) => {
      questions.push(question);
      return outcome;
    });
    return questions;
  }
  return { ctx, fiber, agent, ran, call, addTool, addAgent, answerWith };
}
