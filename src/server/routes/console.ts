import { readFile } from 'node:fs/promises';
import type { ServerResponse } from 'node:http';
import * as z from 'zod';
import type { AuditLog } from '../../audit/index.js';
import { HookgateError } from '../../errors.js';
import { packageFile } from '../../package.js';
import { bearerOf, CONSOLE } from '../access.js';
import type { ConsoleSessions } from '../../state/console-sessions.js';
import { routesOn } from '../route.js';

const defineRoute = routesOn<{ consoleSessions: ConsoleSessions; audit: Pick<AuditLog, 'event'> }>();

const FILE_TYPES = new Map([
  ['index.html', 'text/html'],
  ['console.js', 'text/javascript'],
  ['console.css', 'text/css'],
  ['icon.svg', 'image/svg+xml'],
]);

/** Agents write much of what the console shows. Nothing but our own files may load, run or frame it. */
const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; " +
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-cache',
};

type Server = 'gateway' | 'hub';

/** Any name but that of a file is a page, which the script draws. */
async function sendFile(response: ServerResponse, server: Server, wanted = ''): Promise<void> {
  const name = FILE_TYPES.has(wanted) ? wanted : 'index.html';
  const content = await readFile(packageFile('dist', 'console', name), 'utf8');
  response
    .writeHead(200, { ...HEADERS, 'content-type': `${FILE_TYPES.get(name)}; charset=utf-8` })
    .end(name === 'index.html' ? content.replace('<html', `<html data-server="${server}"`) : content);
}

export const consoleFileRoutes = (server: Server) => [
  routesOn<unknown>()({
    method: 'get',
    path: '/console',
    summary: 'The web console',
    access: 'anyone',
    handle: ({ response }) => sendFile(response, server),
  }),
  routesOn<unknown>()({
    method: 'get',
    path: '/console/:name',
    summary: 'A page or file of the web console',
    access: 'anyone',
    handle: ({ request, response }) => sendFile(response, server, String(request.params.name)),
  }),
];

export const consoleRoutes = [
  ...consoleFileRoutes('gateway'),
  defineRoute({
    method: 'post',
    path: '/v1/console/links',
    summary: 'Make a link that signs in to the console, once and within 5 minutes',
    access: 'admin',
    body: z.strictObject({
      name: z.string().trim().min(1).max(200).default('admin').describe('Recorded with their decisions.'),
    }),
    reply: z.object({ path: z.string() }),
    handle({ gateway, body, principal }) {
      if (principal.via === CONSOLE)
        throw new HookgateError('forbidden', 'A console session cannot make links.');
      return { path: `/console#code=${gateway.consoleSessions.invite(principal.name ?? body.name)}` };
    },
  }),
  defineRoute({
    method: 'post',
    path: '/v1/console/sign-in',
    summary: "Exchange a link's code, sent as the bearer token, for a session's token",
    access: 'anyone',
    reply: z.object({ token: z.string() }),
    async handle({ gateway: { consoleSessions, audit }, request }) {
      const token = consoleSessions.signIn(bearerOf(request));
      if (!token) throw new HookgateError('unauthorized', 'This link has been used already, or has expired.');
      // The console is where people learn that the audit cannot be written, so that must not lock them out.
      await audit.event('console.signed_in', { by: consoleSessions.nameOf(token) }).catch(() => {});
      return { token };
    },
  }),
  defineRoute({
    method: 'post',
    path: '/v1/console/sign-out',
    summary: 'End the console session that sends this',
    access: 'admin',
    reply: z.object({}),
    handle({ gateway, request }) {
      gateway.consoleSessions.signOut(bearerOf(request));
      return {};
    },
  }),
];
