import { unescape } from 'node:querystring';
import type { Request } from 'express';
import * as z from 'zod';
import type { CallerClaim } from '../../hooks/context.js';
import { HOME_HEADER, USER_HEADER } from '../../hosts/connection.js';
import { HOSTS } from '../../hosts/index.js';
import { fieldsBefore } from '../body.js';
import { defineRoute } from '../route.js';

/** A host's own payload has no room for these, so `connect` sends them as headers. */
function header({ headers }: Request, name: string): string | undefined {
  const value = headers[name];
  return typeof value === 'string' ? unescape(value) : undefined;
}

/** Where to cut, latest first. Within a JSON string these quotes would be escaped. */
const BULKY_FIELDS = [/,\s*"(?:tool_response|error)"\s*:/g, /,\s*"tool_input"\s*:/g];

/** An error would let a result through, so a payload past a limit is cut down to what names its call. */
function salvage(head: string, problem: string): object | undefined {
  for (const field of BULKY_FIELDS) {
    const start = fieldsBefore(head, field);
    if (start && 'tool_name' in start) return { ...start, hookgate_cut: problem };
  }
  return undefined;
}

export const hostRoutes = HOSTS.flatMap(({ name, title, adapter }) => {
  if (!adapter) return [];
  return defineRoute({
    method: 'post',
    path: `/v1/hosts/${name}`,
    summary: `Answer a ${title} hook`,
    access: 'agent',
    body: adapter.payload,
    salvage,
    reply: z.looseObject({}).describe(`The reply that ${title} expects.`),
    handle({ gateway, body, request, identify: identifyAgent }) {
      const connected = {
        host: name,
        user: header(request, USER_HEADER),
        home: header(request, HOME_HEADER),
      };
      const identify = (claim: CallerClaim) => identifyAgent(Object.assign({}, claim, connected));
      return adapter.answer(body, { pipeline: gateway.pipeline, identify });
    },
  });
});
