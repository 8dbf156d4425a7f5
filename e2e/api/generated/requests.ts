import { type RouteSpec, Settings } from '@tenon/contracts';
import type { Json, OwnedObject } from '@tenon/testing';
import * as fc from 'fast-check';
import { awkwardJson, awkwardTexts, spoiled } from './awkward.ts';
import { confined } from './confined.ts';
import { exampleBodies, sensibleValues } from './examples.ts';
import { fromSchema, type Hints } from './from-schema.ts';

export interface World {
  /** The real object of each collection, such as `/v1/sessions`. */
  owned: Record<string, OwnedObject>;
  /** More sensible values by field name, such as the ids of those objects. */
  values: Record<string, readonly Json[]>;
  /** The one address that a request may name. */
  listener: string;
}

export interface GeneratedRequest {
  path: string;
  body?: string;
  headers: Record<string, string>;
}

interface Parts {
  params: Json;
  query: Json;
  body: Json;
}

const headerValues = [
  'a',
  '1',
  '"1"',
  'W/"1"',
  '*',
  '',
  '-1',
  '"2147483648"',
  '1e400',
  'ÿ',
  'a'.repeat(3000),
];

/** Valid requests to a route, and as many with one thing wrong. */
export function requestsTo(route: RouteSpec, world: World): fc.Arbitrary<GeneratedRequest> {
  const hints: Hints = (field) =>
    /(^|_)url$/.test(field) && field !== 'image_url'
      ? [world.listener, world.listener, 'not a URL']
      : (world.values[field] ?? sensibleValues[field]);
  const object = world.owned[route.path.slice(0, route.path.indexOf('/{'))];
  const valid = fc.record<Parts>({
    params: paramsOf(route, object, hints),
    query: route.query ? fromSchema(route.query, hints) : fc.constant({}),
    body: bodiesOf(route, object, hints),
  });
  const fields = [
    route.params && 'params',
    route.query && 'query',
    route.body && 'body',
    route.body && 'body',
  ] as const;
  const nearlyValid = valid.chain((parts) =>
    fc.oneof(
      fc.constant(parts),
      ...fields.flatMap((part) =>
        part ? [spoiled(parts[part]).map((value) => ({ ...parts, [part]: value }))] : [],
      ),
    ),
  );
  // What the schemas refuse goes no further, so most requests are the best of several tries.
  const isAccepted = (parts: Parts): boolean =>
    (['params', 'query', 'body'] as const).every(
      (part) => route[part]?.safeParse(parts[part]).success ?? true,
    );
  const accepted = (parts: fc.Arbitrary<Parts>, tries: number = 12): fc.Arbitrary<Parts> =>
    parts.chain((one) => (tries === 0 || isAccepted(one) ? fc.constant(one) : accepted(parts, tries - 1)));
  const headers = fc.dictionary(
    fc.constantFrom('X-Unknown', ...(route.headers ?? [])),
    fc.constantFrom(...headerValues),
    { maxKeys: 1 },
  );
  const json = fc
    .tuple(
      fc.oneof(accepted(valid), accepted(valid), accepted(nearlyValid), nearlyValid),
      fc.oneof({ weight: 3, arbitrary: fc.constant({}) }, headers),
    )
    .map(([parts, chosen]): GeneratedRequest => ({
      path: pathOf(route, parts),
      // A slash command is Tenon's own, and starts no program.
      body: JSON.stringify(route.name === 'runCommand' ? parts.body : confined(parts.body, world.listener)),
      headers: {
        'content-type': 'application/json',
        accept: 'application/json, text/event-stream;q=0.5',
        ...chosen,
      },
    }))
    .map((request) =>
      route.method === 'GET' ? { ...request, headers: { ...request.headers, accept: '*/*' } } : request,
    );
  if (!route.accepts) return json;

  const contents = fc.oneof(
    fc.constantFrom(...awkwardTexts),
    awkwardJson.map((value) => JSON.stringify(value)),
  );
  const upload = fc.tuple(json, fc.constantFrom(...route.accepts), contents).map(([request, type, body]) => ({
    ...request,
    body,
    headers: { ...request.headers, 'content-type': type },
  }));
  return route.body ? fc.oneof(json, upload) : upload;
}

function paramsOf({ params }: RouteSpec, object: OwnedObject | undefined, hints: Hints): fc.Arbitrary<Json> {
  if (!params) return fc.constant({});
  const missing = fromSchema(params, hints);
  if (!object) return missing;
  const real = Object.fromEntries(
    Object.keys(params.shape).map((name) => [name, object.params?.[name] ?? object.id]),
  );
  return fc.oneof({ weight: 5, arbitrary: fc.constant(real) }, missing);
}

function bodiesOf(
  { name, body }: RouteSpec,
  object: OwnedObject | undefined,
  hints: Hints,
): fc.Arbitrary<Json> {
  if (!body) return fc.constant(undefined);
  // A merge patch may be any object, but only one that is shaped like the settings gets far.
  const generated = fromSchema(name === 'patchSettings' ? Settings : body, hints);
  const examples = exampleBodies[name] ?? [object?.bodies?.[name] ?? []].flat();
  return examples.length > 0 ? fc.oneof(fc.constantFrom(...examples), generated) : generated;
}

function pathOf(route: RouteSpec, { params, query }: Parts): string {
  const asText = (value: Json): string => (typeof value === 'string' ? value : JSON.stringify(value));
  // A lone surrogate has no UTF-8, so it goes as the bytes that a careless encoder would make of it.
  const encode = (text: string): string => (text.isWellFormed() ? encodeURIComponent(text) : '%ED%A0%80');
  const path = route.path.replaceAll(/\{(\w+)\}/g, (_, name: string) => encode(asText(params[name] ?? '')));
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    [value ?? []].flat().map((item) => `${encode(name)}=${encode(asText(item))}`),
  );
  return pairs.length > 0 ? `${path}?${pairs.join('&')}` : path;
}
