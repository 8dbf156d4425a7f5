import { allow, ErrorResponse, listEvents, LiveEvent, type RouteSpec, StoredEvent } from '@tenon/contracts';
import { version } from '@tenon/runtime';
import { z } from 'zod';

type JsonSchema = z.core.JSONSchema.BaseSchema;

/** Collects the schemas that have an id under `components`, and refers to them there. */
class Components {
  readonly schemas: Record<string, unknown> = {};

  describe(schema: z.ZodType, io: 'input' | 'output'): JsonSchema {
    // Wrapped, so that a named schema becomes a reference at the top level too.
    const text = JSON.stringify(z.toJSONSchema(z.array(schema), { io, unrepresentable: 'any' }));
    const { $defs, items } = JSON.parse(text.replaceAll('"#/$defs/', '"#/components/schemas/')) as JsonSchema;
    Object.assign(this.schemas, $defs);
    return items as JsonSchema;
  }
}

export function toOpenApi(routes: readonly RouteSpec[]): Record<string, unknown> {
  const components = new Components();
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes.toSorted((a, b) => (a.path < b.path ? -1 : Number(a.path > b.path)))) {
    (paths[route.path] ??= {})[route.method.toLowerCase()] = operation(route, components);
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Tenon', version, license: { name: 'Apache-2.0', identifier: 'Apache-2.0' } },
    security: [{ bearer: [] }, { apiKey: [] }],
    paths,
    components: {
      schemas: components.schemas,
      securitySchemes: {
        bearer: { type: 'http', scheme: 'bearer' },
        apiKey: { type: 'apiKey', in: 'header', name: 'x-api-key' },
      },
    },
  };
}

function operation(route: RouteSpec, components: Components): object {
  const content = (
    json: z.ZodType | undefined,
    io: 'input' | 'output',
    others: readonly string[] = [],
  ): object => ({
    ...(json && { 'application/json': { schema: components.describe(json, io) } }),
    ...Object.fromEntries(others.map((type) => [type, {}])),
  });
  const events = route === listEvents && {
    'text/event-stream': { schema: components.describe(z.union([StoredEvent, LiveEvent]), 'output') },
  };
  const success = {
    description: 'Done',
    content: { ...content(route.response, 'output', route.produces), ...events },
  };
  const statuses =
    route.status === 'upsert' || route.status === 202
      ? [200, route.status === 202 ? 202 : 201]
      : [route.status ?? 200];

  return {
    operationId: route.name,
    summary: route.summary,
    tags: [route.path.replace(/^(\/admin)?\/v1/, '').split('/')[1]],
    ...(route.roles === 'anyone' ? { security: [] } : { 'x-roles': route.roles }),
    parameters: [
      ...parameters(route.params, 'path', components),
      ...parameters(route.query, 'query', components),
      ...headers(route),
    ],
    ...((route.body ?? route.accepts) && {
      requestBody: { content: content(route.body, 'input', route.accepts) },
    }),
    responses: {
      ...((route.response ?? route.produces)
        ? Object.fromEntries(statuses.map((status) => [status, success]))
        : { 204: { description: 'Done' } }),
      default: { description: 'An error', content: content(route.error ?? ErrorResponse, 'output') },
    },
  };
}

function parameters(
  schema: z.ZodObject | undefined,
  where: 'path' | 'query',
  components: Components,
): object[] {
  const { properties = {}, required = [] } = schema ? components.describe(schema, 'input') : {};
  return Object.entries(properties).map(([name, property]) => ({
    name,
    in: where,
    required: required.includes(name),
    schema: property,
  }));
}

function headers({ roles, headers: own = [] }: RouteSpec): object[] {
  const actsForUsers = roles !== 'anyone' && allow.users.every((role) => roles.includes(role));
  const inTenant = roles !== 'anyone' && roles.includes('admin');
  return [...own, ...(actsForUsers ? ['X-Tenon-User'] : []), ...(inTenant ? ['X-Tenon-Tenant'] : [])].map(
    (name) => ({
      name,
      in: 'header',
      schema: { type: 'string' },
    }),
  );
}
