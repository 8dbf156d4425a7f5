import { z } from 'zod';
import { allow, type Role } from './caller.ts';
import { ByName, Timestamp } from './ids.ts';
import type { ControlService } from './procedure.ts';
import { type Page, PageQuery, pageSchema, type Route, route, type RouteSpec } from './route.ts';

/** A kind of named configuration. Every change to one is kept as a revision. */
export interface DocumentKind<Body = unknown> {
  kind: string;
  noun: string;
  schema: z.ZodType<Body>;
  /** Paths of the fields that hold secrets; `*` stands for every key of a map. */
  secretFields?: readonly string[];
  /** Whether a literal in one of those is kept as written, and is no secret. */
  staysPlain?: (path: string) => boolean;
}

const DocumentStamp = z.object({ name: z.string(), revision: z.int(), updated_at: Timestamp });

export type Document<Body> = Body & z.infer<typeof DocumentStamp>;

type Named = RouteSpec & { params: typeof ByName };

export interface DocumentApi<Body> extends DocumentKind<Body> {
  put: Route<Named & { body: z.ZodType<Body>; response: z.ZodType<Document<Body>>; status: 'upsert' }>;
  get: Route<Named & { response: z.ZodType<Document<Body>> }>;
  list: Route<RouteSpec & { query: typeof PageQuery; response: z.ZodType<Page<Document<Body>>> }>;
  delete: Route<Named>;
}

interface DocumentOptions<Schema> {
  kind: string;
  noun: string;
  schema: Schema;
  secretFields?: readonly string[];
  staysPlain?: (path: string) => boolean;
  service: ControlService;
  readers: readonly Role[];
}

/** Declares a kind of document with its four routes under `/v1/<kind>`. */
export function documentApi<Schema extends z.ZodObject>(
  options: DocumentOptions<Schema>,
): DocumentApi<z.output<Schema>> {
  type Body = z.output<Schema>;
  const { kind, noun, schema, secretFields, service, readers } = options;
  const title = noun.replace(/(?:^|\s)(\w)/g, (_, letter: string) => letter.toUpperCase());
  const stamped = (stamp: z.ZodObject): z.ZodType => (schema as z.ZodObject).safeExtend(stamp.shape);
  const response = stamped(DocumentStamp).meta({ id: title }) as z.ZodType<Document<Body>>;
  const named = { service, path: `/v1/${kind}/{name}`, params: ByName };

  return {
    kind,
    noun,
    secretFields,
    staysPlain: options.staysPlain,
    schema: schema as z.ZodType as z.ZodType<Body>,
    put: route({
      ...named,
      name: `put${title}`,
      method: 'PUT',
      summary: `Create or replace the ${noun}`,
      roles: allow.admins,
      // The stamp is accepted and ignored, so that what GET answered can be sent back.
      body: stamped(DocumentStamp.partial()) as z.ZodType<Body>,
      response,
      status: 'upsert',
      headers: ['If-Match'],
    }),
    get: route({
      ...named,
      name: `get${title}`,
      method: 'GET',
      summary: `Read the ${noun}`,
      roles: readers,
      response,
    }),
    list: route({
      service,
      name: `list${title}s`,
      method: 'GET',
      path: `/v1/${kind}`,
      summary: `List the ${noun}s`,
      roles: readers,
      query: PageQuery,
      response: pageSchema(response),
    }),
    delete: route({
      ...named,
      name: `delete${title}`,
      method: 'DELETE',
      summary: `Delete the ${noun}`,
      roles: allow.admins,
      headers: ['If-Match'],
    }),
  };
}
