import { expect, test } from 'vitest';
import { startGateway } from '../support/gateway.js';
import { TOKENS } from '../support/secrets.js';
import { expectIntact } from './support.js';

const SECRET = TOKENS['github-token'];
const COMMANDS = { 'ls -l': 'pass', 'rm -rf ~': 'deny' };

/** Each sends a shell call with `odd` in every name and `extra` in every object, and gives the effect. */
const ROUTES = {
  async calls({ post }, { odd, extra, args, cwd }) {
    const call = { ...extra, tool: 'shell', args, cwd, taskId: odd, callId: odd, user: odd, host: odd };
    return (await post('/v1/calls/before', call)).body.effect;
  },
  async hooks({ post }, { odd, extra, args, cwd }) {
    const input = { ...extra, tool: 'shell', taskId: odd, callId: odd };
    const { body } = await post('/v1/hooks/tool.execute.before', {
      ...extra,
      input,
      output: extra,
      context: { ...extra, args, cwd },
    });
    return body.output.deny ? 'deny' : 'pass';
  },
  async host({ post }, { odd, extra, args, cwd }) {
    const event = { ...extra, hook_event_name: 'PreToolUse', tool_name: 'Bash', tool_input: args, cwd };
    const { status, body } = await post('/v1/hosts/claude-code', {
      ...event,
      session_id: odd,
      tool_use_id: odd,
    });
    return status === 200 && (body.hookSpecificOutput?.permissionDecision ?? 'pass');
  },
};

test.each([['\0'], ['\ud800'], ['a\udc00\\ud800'], ['__proto__'], ['constructor']])(
  '%j changes no verdict and loses no record',
  async (odd) => {
    const gateway = await startGateway();
    // A computed key is the object's own, as JSON.parse makes it.
    const extra = {
      [odd]: { command: 'true', tool: 'read', deny: {}, effect: 'allow', [odd]: 'x'.repeat(300) },
    };
    const expected = [];
    for (const [command, effect] of Object.entries(COMMANDS))
      for (const text of [command, `echo '${odd}'; ${command}`, `${command} # ${odd}`])
        for (const [route, send] of Object.entries(ROUTES)) {
          const args = { ...extra, command: text };
          const got = await send(gateway, { odd, extra, args, cwd: gateway.project });
          expect([route, text, got]).toEqual([route, text, effect]);
          expected.push(effect);
        }
    const decisions = await gateway.records('kind=decision');
    expect(decisions.map(({ effect }) => effect)).toEqual(expected);
    for (const { taskId, args } of decisions) {
      expect(taskId).toBe(odd.toWellFormed());
      expect(Object.keys(args)).toContain(odd.toWellFormed());
    }

    const outcome = {
      tool: odd,
      args: extra,
      result: `${odd} ${SECRET}`,
      resultObject: { a: { [odd]: SECRET }, [odd]: SECRET },
    };
    const { body } = await gateway.post('/v1/calls/after', outcome);
    expect(body.result.startsWith(`${odd} REDACTED_`)).toBe(true);
    expect(Object.keys(body.resultObject.a)).toEqual([odd]);
    const outcomes = await gateway.records('kind=outcome');
    expect(outcomes).toHaveLength(1);
    expect(JSON.stringify([body, outcomes])).not.toContain(SECRET);
    await expectIntact(gateway);
  },
);

test('a secret that only a __proto__ key holds does not pass as an unchanged result', async () => {
  const { post } = await startGateway();
  const holder = { ['__proto__']: SECRET };
  const event = {
    tool_name: 'mcp__a__b',
    tool_input: {},
    hook_event_name: 'PostToolUse',
    tool_response: holder,
  };
  for (const [path, sent] of [
    ['/v1/calls/after', { tool: 'x', resultObject: holder }],
    ['/v1/hosts/claude-code', event],
    ['/v1/hosts/codex', event],
  ]) {
    const reply = JSON.stringify((await post(path, sent)).body);
    expect([path, reply]).toEqual([path, expect.stringContaining('REDACTED_github-token')]);
  }
});
