import { expect, test } from 'vitest';
import { PATHS } from '../../../src/fleet/protocol.js';
import { openBrowser, openConsole } from '../browser.js';
import { startBalancer } from './balancer.js';
import { decision, populate } from './populate.js';
import { query } from './postgres.js';
import { clientOf, startHub, usePostgres } from './support.js';

const postgres = usePostgres();
const shows = (locator) =>
  expect.poll(async () => (await locator.allInnerTexts()).join('\n'), { timeout: 30_000 });
const region = (page, name) => page.getByRole('region', { name, exact: true });
const go = (page, name) =>
  page.getByRole('navigation', { name: 'Pages' }).getByRole('link', { name }).click();

const RESERVED = {
  digest: 'a'.repeat(64),
  call: {
    host: 'codex',
    user: 'dev',
    cwd: '/work',
    tool: 'shell',
    subject: 'terraform destroy',
    findings: [{ rule: 'destroy', effect: 'ask', reason: 'It is final', approver: 'hub' }],
    files: [],
    network: [],
    unknown: [],
    warnings: [],
  },
};

test('behind a proxy with two replicas, a viewer reads, an administrator decides, and revoking signs out', async () => {
  const [balancer, database] = [await startBalancer({ tls: true }), await postgres.createDatabase()];
  const args = ['--proxy', balancer.url];
  balancer.replicas.push(
    ...(await Promise.all([startHub(database, { args }), startHub(database, { args })])),
  );
  const [hub] = balancer.replicas;
  const { machines } = await populate(hub);
  const { approval } = await hub.ok(PATHS.approvals, RESERVED, machines.well.token);
  const page = await openBrowser(balancer.url, { ignoreHTTPSErrors: true });
  async function signIn(token) {
    await page.getByLabel('Your token').fill(token);
    await page.getByRole('button', { name: 'Sign in' }).click();
  }

  await page.goto(balancer.url);
  await signIn(machines.well.token);
  await shows(page.getByRole('alert')).toContain('unknown, used, expired or revoked');
  const viewer = await hub.ok('/v1/fleet/tokens', { name: 'auditor' });
  await signIn(viewer.token);
  await shows(region(page, 'Fleet and logs')).toMatch(
    /5 active, 4 marked.*does not verify.*restored has an open alert/s,
  );

  // Neither half of the session is enough, and the person's own token is not kept.
  const [cookie] = await page.context().cookies();
  expect(cookie).toMatchObject({ secure: true, httpOnly: true, sameSite: 'Strict' });
  const stored = await page.evaluate(() => localStorage.getItem('hookgate.session'));
  expect(stored).not.toBe(viewer.token);
  const header = { cookie: `${cookie.name}=${cookie.value}` };
  const statusOf = async (...request) => (await hub.send(...request)).status;
  expect(await statusOf(PATHS.fleet, undefined, stored)).toBe(401);
  expect(await statusOf(PATHS.fleet, undefined, 'none', header)).toBe(401);
  expect(await statusOf(PATHS.fleet, undefined, stored, header)).toBe(200);
  expect(await statusOf(`/v1/approvals/${approval.id}/approve`, {}, stored, header)).toBe(403);
  expect(await statusOf('/v1/console/links', {}, stored, header)).toBe(403);

  await go(page, 'Approvals');
  await shows(region(page, 'Approval')).toMatch(/terraform destroy.*well.*Only the hub's administrators/s);
  expect((await hub.ok(PATHS.approvals, RESERVED, machines.well.token)).watched).toBe(false);
  await go(page, 'Fleet');
  await shows(region(page, 'Open alerts')).toMatch(/rewritten.*restored/s);
  expect(await page.getByRole('button', { name: 'Acknowledge' }).count()).toBe(0);

  await hub.ok(`/v1/fleet/tokens/${viewer.id}/revoke`, {});
  await signIn((await hub.ok('/v1/fleet/tokens', { name: 'on-call', role: 'admin' })).token);
  await page.getByRole('button', { name: 'Acknowledge' }).click();
  await go(page, 'Approvals');
  await page.getByRole('button', { name: 'Approve once' }).click();
  await shows(region(page, 'Approval')).toMatch(/Decided by\s+on-call/);
  const { records } = await hub.ok('/v1/audit?event=fleet.approval_approved&event=fleet.alert_acknowledged');
  expect(records.map(({ details }) => details.by)).toEqual(['on-call', 'on-call']);

  await page.getByRole('button', { name: 'Sign out' }).click();
  await page.getByLabel('Your token').waitFor();
  expect(await page.context().cookies()).toEqual([]);
});

test("the fleet's machines, records and releases are shown, as text, and at thousands of machines", async () => {
  const hub = await startHub(await postgres.createDatabase());
  const { machines, release } = await populate(hub);
  const { page, link } = await openConsole({ url: hub.url, hookgate: hub.account.hookgate });
  expect((await clientOf(hub.url, link.split('=')[1]).send('/v1/console/sign-in', {})).status).toBe(401);
  expect(await page.context().cookies()).toEqual([]);

  await go(page, 'Policy');
  await shows(region(page, 'Releases')).toMatch(
    new RegExp(`Release 1.*${release.revision}.*on 4 machines.*admin`, 's'),
  );
  await shows(region(page, 'Ring all')).toContain('4 of 5');

  await go(page, 'Fleet');
  const rows = region(page, 'Machines').getByRole('link');
  await shows(rows).toMatch(
    /^restored\s+alert.*<img src=x.*U\+202E.*unhooked.*stale\s+stale.*\b7\b.*silent\s+silent.*well/s,
  );
  await rows.nth(1).click();
  await shows(region(page, 'Machine')).toMatch(/failing\s+<img src=x/);
  expect(await page.locator('main img').count()).toBe(0);

  // A record's `seq` is far below its place on the hub, so paging by it would repeat records or miss them.
  await rows.filter({ hasText: 'well' }).click();
  await hub.ship(machines.stale.append(Array.from({ length: 300 }, () => decision('noise'))));
  await page.getByRole('link', { name: 'Its records' }).click();
  const records = page.locator('.records .row');
  await shows(records).toMatch(/push -f well.*well · dev · codex.*ls well/s);
  await hub.ship(machines.well.append(Array.from({ length: 150 }, (_, step) => decision(`step ${step}.`))));
  await expect.poll(() => records.count(), { timeout: 30_000 }).toBe(100);
  await page.getByRole('button', { name: 'Show older' }).click();
  await expect.poll(() => records.count(), { timeout: 30_000 }).toBe(152);
  await records.last().click();
  await shows(region(page, 'Call')).toMatch(/Machine\s+well/);
  await page.getByRole('link', { name: 'shared-session' }).click();
  await page.getByRole('button', { name: 'Show earlier' }).click();
  await shows(region(page, 'Timeline')).toMatch(/152 calls, 1 refused.*ls well.*step 0\..*step 149\./s);

  await query(
    hub.database,
    `INSERT INTO machines (id, audit_key, digest, name, "user", ring, heartbeat)
     SELECT n, n, n, 'laptop-' || n, 'user-' || n, ring, heartbeat FROM machines, generate_series(1, 5000) n WHERE name = 'well'`,
  );
  await go(page, 'Fleet');
  await shows(region(page, 'Machines')).toMatch(/5,005 machines.*restored.*4,905 left/s);
  await page.getByLabel('Find a machine').fill('USER-4321');
  await shows(region(page, 'Machines')).toMatch(/1 machine\b.*laptop-4321/s);
});
