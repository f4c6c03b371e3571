import * as z from 'zod';
import { problemSchema } from './reply.js';
import type { Route } from './route.js';

function jsonSchema(schema: z.ZodType) {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
  return rest;
}

const json = (schema: z.ZodType) => ({ 'application/json': { schema: jsonSchema(schema) } });

function operation({ path, summary, access, body, query, reply }: Route) {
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
  const security = {
    anyone: [],
    local: [{}, { agent: [] }],
    agent: [{ agent: [] }, { admin: [] }],
    admin: [{ admin: [] }],
  };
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

export function openApiDocument(routes: Route[]) {
  const paths: Record<string, object> = {};
  for (const route of routes) {
    const path = route.path.replaceAll(/:(\w+)/g, '{$1}');
    paths[path] = { ...paths[path], [route.method]: operation(route) };
  }
  const bearer = (file: string) => ({
    type: 'http',
    scheme: 'bearer',
    description: `${file} in the state directory`,
  });
  return {
    openapi: '3.1.0',
    info: { title: 'Hookgate', version: '1' },
    servers: [{ url: 'http://127.0.0.1:7717' }],
    paths,
    components: {
      securitySchemes: { agent: bearer('agent.token'), admin: bearer('admin.token') },
      responses: {
        problem: {
          description: 'An error',
          content: { 'application/problem+json': { schema: jsonSchema(problemSchema) } },
        },
      },
    },
  };
}
