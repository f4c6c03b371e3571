import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { launch } from '../support/cli.js';
import { scratchDirectory } from '../support/scratch.js';
import { serveForTest } from '../support/server.js';
import { programPath } from './programs.js';

const VARIABLES = { $job: 'hookgate', $instance: '.+', $__range: '5m', $__rate_interval: '1m' };

/** Gives the function that runs a query. */
export async function startPrometheus(target, alerts) {
  const config = {
    global: { scrape_interval: '1s', evaluation_interval: '1s' },
    rule_files: [join(process.cwd(), `dashboards/prometheus/${alerts}`)],
    scrape_configs: [{ job_name: 'hookgate', static_configs: [{ targets: [target] }] }],
  };
  const cwd = scratchDirectory({ 'prometheus.yml': stringify(config) });
  const { server, port, url } = await serveForTest(() => {});
  server.close();
  const args = [
    '--config.file=prometheus.yml',
    '--storage.tsdb.path=data',
    `--web.listen-address=127.0.0.1:${port}`,
  ];
  launch(programPath('prometheus'), args, { cwd, env: {} });
  return async (query) =>
    (await (await fetch(`${url}/api/v1/query?${new URLSearchParams({ query })}`)).json()).data.result;
}

/** The queries of these dashboards that give no number. */
export async function queriesWithoutData(query, dashboards) {
  const expressions = dashboards
    .flatMap((file) => JSON.parse(readFileSync(`dashboards/grafana/${file}`, 'utf8')).panels)
    .flatMap(({ targets }) =>
      targets.map(({ expr }) => expr.replaceAll(/\$\w+/g, (name) => VARIABLES[name])),
    );
  if (expressions.length === 0) throw new Error('The dashboards have no queries.');
  const withoutData = [];
  for (const expression of expressions)
    if (!(await query(expression)).some(({ value }) => value[1] !== 'NaN')) withoutData.push(expression);
  return withoutData;
}
