import { z } from 'zod';
import type { Caller, Role } from './caller.ts';
import type { ControlService, Procedure } from './procedure.ts';

export interface RouteSpec {
  /** The OpenAPI operation id, and the name of the procedure that answers. */
  name: string;
  service: ControlService;
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  summary: string;
  roles: readonly Role[] | 'anyone';
  params?: z.ZodObject;
  query?: z.ZodObject;
  body?: z.ZodType;
  /** Media types of a body that is not JSON. It is passed on as `RouteRequest.upload`. */
  accepts?: readonly string[];
  /** The body is left unread, for its responder to stream. It has no limit. */
  streamsBody?: true;
  /** A lower limit than the usual, at which the gateway stops reading the body. */
  bodyBytes?: number;
  /** How long its service may take, if that is more than the usual 30 s. */
  timeoutMs?: number;
  /** Without one, the answer is 204. */
  response?: z.ZodType;
  /** The body of an error answer, for a route that speaks another's protocol. */
  error?: z.ZodType;
  /** Media types that the route can answer with, beside JSON. */
  produces?: readonly string[];
  /** 200 unless given. The handler of an `upsert` says whether it created (201) or replaced (200). */
  status?: 201 | 202 | 'upsert';
  headers?: readonly (
    | 'Idempotency-Key'
    | 'If-Match'
    | 'Last-Event-ID'
    | 'X-Tenon-Session'
    | 'X-Tenon-Passphrase'
  )[];
}

type Parsed<Schema> = Schema extends z.ZodType ? z.output<Schema> : undefined;

export interface RouteRequest<Spec extends RouteSpec = RouteSpec> {
  caller: Caller;
  params: Parsed<Spec['params']>;
  query: Parsed<Spec['query']>;
  body: Parsed<Spec['body']>;
  /** `content_type` is the whole header, which may name a charset. */
  upload?: { media_type: string; content_type?: string; base64: string };
  idempotencyKey?: string;
  ifMatch?: string;
}

export interface Upserted<Value> {
  created: boolean;
  value: Value;
}

export type ResponseOf<Spec extends RouteSpec> = Spec['response'] extends z.ZodType
  ? z.output<Spec['response']>
  : void;

type Answer<Spec extends RouteSpec> = Spec['status'] extends 'upsert'
  ? Upserted<ResponseOf<Spec>>
  : ResponseOf<Spec>;

export type Route<Spec extends RouteSpec = RouteSpec> = Spec &
  Procedure<RouteRequest<Spec>, Answer<Spec>, never>;

const declared: RouteSpec[] = [];

/** Every route of the API. The gateway serves these and the OpenAPI document describes them. */
export const allRoutes: readonly RouteSpec[] = declared;

export function route<const Spec extends RouteSpec>(spec: Spec): Route<Spec> {
  declared.push(spec);
  return spec;
}

/** What a request lacks, for a route that is called over the bus: `{ ...emptyRequest, caller, params }`. */
export const emptyRequest = { params: undefined, query: undefined, body: undefined };

export const PageQuery = z.object({
  limit: z.coerce.number().int().min(1).max(500).default(100),
  cursor: z.string().min(1).max(512).optional(),
});
export type PageQuery = z.infer<typeof PageQuery>;

export interface Page<Item> {
  data: Item[];
  next_cursor: string | null;
}

export function pageSchema<Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> {
  return z.object({ data: z.array(item), next_cursor: z.string().nullable() });
}

/** Makes a page from up to `limit + 1` items: the extra one shows that there is more. */
export function toPage<Item>(items: Item[], limit: number, cursorOf: (item: Item) => string): Page<Item> {
  const data = items.slice(0, limit);
  const last = items.length > limit ? data.at(-1) : undefined;
  return { data, next_cursor: last === undefined ? null : cursorOf(last) };
}
