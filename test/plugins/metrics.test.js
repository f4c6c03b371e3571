import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createInstruments } from '../../plugins/metrics/instruments.js';

test('the reference has every metric with its labels, and no others', () => {
  const [ofGateway] = readFileSync('docs/metrics.md', 'utf8').split("## The hub's metrics");
  const rows = ofGateway.matchAll(/^\| `(hookgate_\w+)` \|([^|]*)\|/gm);
  const documented = [...rows].map(([, name, labels]) => [name, labels.match(/\w+/g) ?? []]);
  const exported = createInstruments()
    .registry.getMetricsAsArray()
    .filter(({ name }) => !/^hookgate_(process|nodejs)_/.test(name))
    .map(({ name, labelNames }) => [name, labelNames]);
  expect(Object.fromEntries(documented)).toEqual(Object.fromEntries(exported));
});
