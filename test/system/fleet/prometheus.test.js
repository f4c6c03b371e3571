import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { queriesWithoutData, startPrometheus } from '../prometheus.js';
import { decision, populate } from './populate.js';
import { eventually, startHub, usePostgres } from './support.js';

const postgres = usePostgres();

test("against a real hub, the fleet's dashboard has data and its alerts have their metrics", async () => {
  const hub = await startHub(await postgres.createDatabase());
  const query = await startPrometheus(new URL(hub.url).host, 'fleet-alerts.yml');
  const { machines } = await populate(hub);
  await eventually(async () => {
    await hub.ship(machines.well.append([decision('ls')]));
    await hub.send('/v1/nothing');
    expect(await queriesWithoutData(query, ['fleet.json'])).toEqual([]);
    const raised = (await query('ALERTS')).map(({ metric }) => `${metric.alertname} ${metric.alertstate}`);
    expect(raised.toSorted()).toEqual(['HookgateFleetLogAlert firing', 'HookgateFleetUnhooked pending']);
  });
  for (const selector of readFileSync('dashboards/prometheus/fleet-alerts.yml', 'utf8').match(
    /hookgate_\w+({.*?})?/g,
  ))
    expect([selector, (await query(selector)).length > 0]).toEqual([selector, true]);
});
