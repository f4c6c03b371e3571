import * as z from 'zod';
import { problemSchema } from './reply.js';
import type { Route } from './route.js';

function jsonSchema(schema: z.ZodType) {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
  return rest;
}

const json = (schema: z.ZodType) => ({ 'application/json': { schema: jsonSchema(schema) } });

type Described = Omit<Route, 'access' | 'handle'> & { access: string };

/** What differs between a gateway and a hub. */
export interface Service {
  title: string;
  url: string;
  /** Each kind of bearer token, with where it comes from. */
  tokens: Record<string, string>;
  /** The tokens that each level of access takes. */
  security: Record<string, object[]>;
}

const GATEWAY: Service = {
  title: 'Hookgate',
  url: 'http://127.0.0.1:7717',
  tokens: { agent: 'agent.token in the state directory', admin: 'admin.token in the state directory' },
  security: {
    anyone: [],
    local: [{}, { agent: [] }],
    agent: [{ agent: [] }, { admin: [] }],
    admin: [{ admin: [] }],
  },
};

export const HUB: Service = {
  title: 'Hookgate hub',
  url: 'http://127.0.0.1:7718',
  tokens: {
    viewer: 'From `hookgate hub token create`',
    admin: 'From `hookgate hub token create --role admin`',
    machine: 'Made by a sidecar when it enrols',
  },
  security: {
    anyone: [],
    local: [{}, { viewer: [] }, { admin: [] }],
    viewer: [{ viewer: [] }, { admin: [] }],
    admin: [{ admin: [] }],
    machine: [{ machine: [] }],
  },
};

function operation({ path, summary, access, body, query, reply }: Described, { security }: Service) {
  const { properties = {}, required = [] } = query ? jsonSchema(query) : {};
  const parameters = [
    ...[...path.matchAll(/:(\w+)/g)].map(([, name]) => ({
      name,
      in: 'path',
      required: true,
      schema: { type: 'string' },
    })),
    ...Object.entries(properties).map(([name, schema]) => ({
      name,
      in: 'query',
      required: required.includes(name),
      schema,
    })),
  ];
  return {
    summary,
    security: security[access],
    parameters: parameters.length > 0 ? parameters : undefined,
    requestBody: body && { required: true, content: json(body) },
    responses: {
      200: { description: 'Success', content: reply && json(reply) },
      default: { $ref: '#/components/responses/problem' },
    },
  };
}

export function openApiDocument(routes: Described[], service = GATEWAY) {
  const paths: Record<string, object> = {};
  for (const route of routes) {
    const path = route.path.replaceAll(/:(\w+)/g, '{$1}');
    paths[path] = { ...paths[path], [route.method]: operation(route, service) };
  }
  const schemes = Object.entries(service.tokens).map(
    ([name, description]) => [name, { type: 'http', scheme: 'bearer', description }] as const,
  );
  return {
    openapi: '3.1.0',
    info: { title: service.title, version: '1' },
    servers: [{ url: service.url }],
    paths,
    components: {
      securitySchemes: Object.fromEntries(schemes),
      responses: {
        problem: {
          description: 'An error',
          content: { 'application/problem+json': { schema: jsonSchema(problemSchema) } },
        },
      },
    },
  };
}
