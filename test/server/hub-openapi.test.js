import { expect, test } from 'vitest';
import { HUB_ROUTES } from '../../src/server/hub/app.js';
import { HUB, openApiDocument } from '../../src/server/openapi.js';

test("the hub's OpenAPI document is current (`npm test -- -u` rewrites it)", async () => {
  const document = openApiDocument(HUB_ROUTES, HUB);
  for (const operation of Object.values(document.paths).flatMap(Object.values))
    expect(operation.security).toBeDefined();
  await expect(`${JSON.stringify(document, null, 2)}\n`).toMatchFileSnapshot('../../docs/hub-openapi.json');
});
