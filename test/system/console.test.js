import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startGateway } from '../support/gateway.js';
import { writeFiles } from '../support/scratch.js';
import { openConsole } from './browser.js';
import { codex } from './hosts/codex.js';
import { connectHost } from './hosts/connected.js';

const textOf = (locator) => async () => (await locator.allInnerTexts()).join('\n');
const SOON = { timeout: 20_000 };

async function start(options) {
  const gateway = await startGateway(options);
  const call = async (command, route = 'before', more = {}) => {
    const body = {
      tool: 'shell',
      args: { command },
      host: 'codex',
      taskId: 't1',
      cwd: gateway.project,
      ...more,
    };
    return (await gateway.post(`/v1/calls/${route}`, body)).body;
  };
  return { gateway, call, ...(await openConsole(gateway)) };
}

test('a held call from the real Codex runs exactly once when it is approved', async () => {
  const policy =
    'commands: [{name: second_look, program: tee, effect: ask, reason: This needs a second look}]';
  const gateway = await connectHost(codex, {
    state: { 'hookgate.yaml': 'policy: policy', 'policy/policy.yaml': policy },
  });
  const { page } = await openConsole(gateway);
  await page.keyboard.press('3');
  const [command, runs] = ['echo ran | tee -a runs', join(gateway.project, 'runs')];
  const seen = codex.run(gateway.machine, [codex.shell(command), codex.shell(command)]);

  const approval = page.getByRole('region', { name: 'Approval', exact: true });
  await expect.poll(textOf(approval), { timeout: 90_000 }).toContain('The agent is waiting');
  expect(await approval.innerText()).toContain(command);
  expect(existsSync(runs)).toBe(false);
  await page.getByLabel('Note').fill('Looks fine');
  await page.getByRole('button', { name: 'Approve once' }).click();

  // The same call again is held again.
  await page.getByRole('region', { name: 'Closed' }).getByText('used').waitFor();
  await page.getByRole('region', { name: 'Pending' }).getByRole('link').click();
  await expect.poll(textOf(approval), SOON).toContain('The agent is waiting');
  await page.getByLabel('Note').fill('Once is enough');
  await page.getByRole('button', { name: 'Reject' }).click();

  expect(await seen).toEqual([expect.stringMatching(/^ran$/m), expect.stringContaining('Once is enough')]);
  expect(readFileSync(runs, 'utf8')).toBe('ran\n');
  expect(await gateway.records('event=approval.approved')).toMatchObject([
    { host: 'codex', subject: command, details: { via: 'console', note: 'Looks fine' } },
  ]);
  expect(await gateway.records('event=enforcement.gap')).toEqual([]);
});

test('the overview and the activity follow calls live, and lead to a story and a timeline', async () => {
  const { call, page } = await start();
  await expect.poll(textOf(page.locator('main')), SOON).toContain('No verdicts in this period');
  await expect.poll(textOf(page.locator('.verification .badge')), SOON).toBe('verifies');
  await call('echo first');
  await call('echo first', 'after', { result: 'what it printed', exitCode: 0 });
  await call('rm -rf ~');
  await expect.poll(textOf(page.locator('.tile b')), SOON).toBe('2\n1\n0\n0\n0');

  await page.keyboard.press('2');
  await page.getByLabel('Value').fill('ECHO');
  await page.keyboard.press('Enter');
  await page.getByRole('link', { name: 'decision', exact: true }).click();
  await page.reload();
  await expect.poll(textOf(page.locator('.subject')), SOON).toBe('echo first');
  await call('echo second');
  await expect.poll(textOf(page.locator('.subject')), SOON).toBe('echo second\necho first');

  for (const key of ['j', 'j', 'Enter']) await page.keyboard.press(key);
  await expect
    .poll(textOf(page.getByRole('region', { name: 'Call' })), SOON)
    .toMatch(/No rule spoke.*what it printed/s);
  await page.getByRole('link', { name: 't1', exact: true }).click();
  await expect
    .poll(textOf(page.locator('.timeline .subject')), SOON)
    .toBe('echo first\nrm -rf ~\necho second');
});

test("an agent's text stays text on every page, which all fit a phone", async () => {
  const { gateway, call, page } = await start();
  await page.setViewportSize({ width: 360, height: 700 });
  const markup = '<img id=planted src=x>\u202e';
  const held = call(`git reset --hard # ${markup}${'w'.repeat(300)}`, 'before', {
    user: markup,
    host: markup,
    taskId: markup,
  });
  await page.getByRole('link', { name: 'Approvals 1', exact: true }).click();
  await expect.poll(textOf(page.locator('.code')), SOON).toContain('<img id=planted src=x>U+202E');
  await page.getByLabel('Note').fill('Use a stash');
  await page.getByRole('button', { name: 'Reject' }).click();
  const { message, callKey, approval } = await held;
  expect(message).toContain('Their note: Use a stash');

  const session = `session?session=${encodeURIComponent(markup)}`;
  for (const path of [
    'overview',
    'activity',
    `activity?open=call:${callKey}`,
    session,
    `approvals?id=${approval.id}`,
  ]) {
    await page.goto(`${gateway.url}/console/${path}`);
    await expect.poll(textOf(page.locator('main')), SOON).toContain('U+202E');
    expect(await page.locator('main').textContent()).not.toContain('\u202e');
    expect(await page.locator('#planted').count()).toBe(0);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(360);
  }
});

test('the policy page tries a command, and shows exceptions and a broken edit', async () => {
  const exception =
    '{rule: git_discard, owner: platform, reason: Scratch clones, expires: 2020-01-01, user: ci}';
  const { gateway, page } = await start({
    state: { 'hookgate.yaml': 'policy: policy', 'policy/policy.yaml': `exceptions: [${exception}]` },
  });
  await page.keyboard.press('4');
  await expect
    .poll(textOf(page.getByRole('region', { name: 'Exceptions' })), SOON)
    .toMatch(/expired.*Scratch clones/s);
  await page.getByLabel('Command', { exact: true }).fill('git reset --hard');
  await page.keyboard.press('Enter');
  await page.locator('output').getByRole('link', { name: 'git_discard' }).click();
  await expect
    .poll(textOf(page.getByRole('region', { name: '1 rule' })), SOON)
    .toContain('Discarding uncommitted work');
  expect(await gateway.records('kind=decision')).toEqual([]);

  writeFiles(gateway.state, { 'policy/policy.yaml': 'mode: sometimes' });
  await expect.poll(textOf(page.getByRole('alert')), SOON).toContain('does not load');
});

test('it explains a bad filter, a spent link and a stopped gateway, in however many tabs', async () => {
  const { gateway, page, link } = await start();
  const tabs = [];
  while (tabs.length < 7) {
    const tab = await page.context().newPage();
    await tab.goto(`${gateway.url}/console/activity?since=whenever`, { timeout: 15_000 });
    await expect.poll(textOf(tab.getByRole('alert')), SOON).toContain('expected an age');
    tabs.push(tab);
  }
  await page.getByRole('button', { name: 'Sign out' }).click();
  await expect.poll(textOf(tabs[0].locator('h1')), SOON).toBe('Sign in to Hookgate');
  await page.goto(link);
  await expect.poll(textOf(page.getByRole('alert')), SOON).toContain('used already');

  await page.goto((await gateway.hookgate('console')).stdout.trim());
  await expect.poll(textOf(tabs[0].locator('h1')), SOON).toBe('Activity');
  await gateway.stop();
  await expect.poll(textOf(page.getByRole('alert')), SOON).toContain('The gateway does not answer');
});

test('a timeline keeps the verdict that counted, and an approval warns of hidden text', async () => {
  const { gateway, call, page } = await start();
  await call('git reset --hard', 'before', { callId: 'c1', canPrompt: true });
  await gateway.post('/v1/hooks/permission.ask', {
    input: { tool: 'bash', taskId: 't1', callId: 'c1', requests: [] },
    context: { host: 'codex' },
  });
  expect(await gateway.records('kind=decision')).toMatchObject([{ effect: 'ask' }, { effect: 'pass' }]);
  await page.goto(`${gateway.url}/console/session?session=t1`);
  await expect.poll(textOf(page.locator('.timeline .badge')), SOON).toBe('ask');

  const held = call(`PASSWORD='unseen'; eval "$PASSWORD"`);
  await page.keyboard.press('3');
  await expect.poll(textOf(page.getByRole('alert')), SOON).toContain('may be what this call runs');
  await page.getByRole('button', { name: 'Reject' }).click();
  expect((await held).effect).toBe('deny');
});
