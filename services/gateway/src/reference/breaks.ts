import type { z } from 'zod';

type Schema = z.core.JSONSchema.JSONSchema;
type Given = z.core.JSONSchema._JSONSchema | undefined;
type Content = Record<string, { schema?: Schema }>;

interface Operation {
  operationId: string;
  'x-roles'?: string[];
  parameters: { name: string; in: string; required?: boolean; schema: Schema }[];
  requestBody?: { content: Content };
  responses: Record<string, { content?: Content }>;
}

export interface ApiDocument {
  paths: Record<string, Record<string, Operation>>;
  components: { schemas: Record<string, Schema> };
}

/** A request may only come to accept more. A response must keep all that a client could rely on. */
type Side = 'request' | 'response';

const lowerBounds = ['minimum', 'exclusiveMinimum', 'minLength', 'minItems', 'minProperties'] as const;
const upperBounds = ['maximum', 'exclusiveMaximum', 'maxLength', 'maxItems', 'maxProperties'] as const;

/** Whether one of these is wider than another cannot be told, so a request's may be dropped but not changed. */
const opaqueRules = [
  'pattern',
  'format',
  'multipleOf',
  'uniqueItems',
  'prefixItems',
  'allOf',
  'not',
] as const;

/** The gateway reads a missing body as this. */
const noBody: Content = { 'application/json': { schema: { type: 'object', additionalProperties: false } } };

/** What would fail a program that was written against `before`, were it to meet `after`. */
export function breaksBetween(before: ApiDocument, after: ApiDocument): string[] {
  const comparison = new Comparison(before, after);
  return Object.entries(before.paths).flatMap(([path, methods]) =>
    Object.entries(methods).flatMap(([method, old]) => {
      const [now, at] = [after.paths[path]?.[method], `${method.toUpperCase()} ${path}`];
      return now ? comparison.operations(old, now, at) : [`${at} was removed`];
    }),
  );
}

class Comparison {
  /** The pairs that are being compared further up, since a schema may hold itself. */
  private readonly open = new Set<string>();

  constructor(
    private readonly before: ApiDocument,
    private readonly after: ApiDocument,
  ) {}

  operations(old: Operation, now: Operation, at: string): string[] {
    const shutOut = (old['x-roles'] ?? ['anyone']).filter((role) => now['x-roles']?.includes(role) === false);
    return [
      ...(old.operationId === now.operationId ? [] : [`${at} was renamed`]),
      ...shutOut.map((role) => `${at} was closed to ${role}`),
      ...this.schemas(parametersOf(old), parametersOf(now), 'request', `${at} parameters`),
      ...this.contents(
        old.requestBody?.content ?? (now.requestBody && noBody),
        now.requestBody?.content,
        'request',
        `${at} body`,
      ),
      ...Object.entries(old.responses).flatMap(([status, { content }]) =>
        now.responses[status]
          ? this.contents(content, now.responses[status].content, 'response', `${at} ${status}`)
          : [`${at} ${status} was removed`],
      ),
    ];
  }

  private contents(old: Content = {}, now: Content = {}, side: Side, at: string): string[] {
    return Object.entries(old).flatMap(([type, { schema }]) =>
      now[type] ? this.schemas(schema, now[type].schema, side, at) : [`${at} lost ${type}`],
    );
  }

  private schemas(old: Given, now: Given, side: Side, at: string): string[] {
    const pair = JSON.stringify([old, now, side]);
    if (this.open.has(pair)) return [];
    this.open.add(pair);
    const [olds, nows] = [variantsOf(old, this.before), variantsOf(now, this.after)];
    const nearest = (attempts: string[][]): string[] | undefined =>
      attempts.toSorted((a, b) => a.length - b.length)[0];
    const lost = olds.flatMap((one) => {
      const heirs = nows.filter((other) => succeeds(one, other, side));
      return (
        nearest(heirs.map((heir) => this.variants(one, heir, side, at))) ?? [`${at} lost ${nameOf(one)}`]
      );
    });
    // A client must ignore an event type or an error code that it does not know, but cannot ignore a new shape.
    const strange = (side === 'response' ? nows : []).flatMap((other) => {
      const forebears = olds.filter((one) => succeeds(one, other, side));
      const isNewCase = tagOf(other) !== undefined && olds.some((one) => one.type === other.type);
      const breaks = nearest(forebears.map((one) => this.variants(one, other, side, at)));
      return breaks ?? (isNewCase ? [] : [`${at} may now be ${nameOf(other)}`]);
    });
    this.open.delete(pair);
    return [...new Set([...lost, ...strange])];
  }

  private variants(old: Schema, now: Schema, side: Side, at: string): string[] {
    if ((side === 'request' ? now : old).type === undefined) return [];
    return [
      ...(side === 'request' ? narrowedRules(old, now) : changedFormat(old, now)).map(
        (rule) => `${at} has another ${rule}`,
      ),
      ...(old.type === 'array' ? this.schemas(old.items as Given, now.items as Given, side, `${at}[]`) : []),
      ...(old.type === 'object' ? this.fields(old, now, side, at) : []),
    ];
  }

  private fields(old: Schema, now: Schema, side: Side, at: string): string[] {
    const [from, to, change] = side === 'request' ? [now, old, 'required'] : [old, now, 'optional'];
    const isMap = old.additionalProperties !== false && (side === 'request' || old.additionalProperties);
    const keysOf = ({ propertyNames }: Schema): Given => propertyNames ?? { type: 'string' };
    return [
      ...Object.entries(old.properties ?? {}).flatMap(([name, field]) =>
        now.properties?.[name] === undefined
          ? [`${at}.${name} was removed`]
          : this.schemas(field, now.properties[name], side, `${at}.${name}`),
      ),
      ...(from.required ?? [])
        .filter((name) => !to.required?.includes(name) && now.properties?.[name] !== undefined)
        .map((name) => `${at}.${name} became ${change}`),
      ...(isMap ? this.schemas(old.additionalProperties, now.additionalProperties, side, `${at}.*`) : []),
      ...(isMap ? this.schemas(keysOf(old), keysOf(now), side, `${at} keys`) : []),
    ];
  }
}

function parametersOf({ parameters }: Operation): Schema {
  const nameOfParameter = (parameter: Operation['parameters'][number]): string =>
    `${parameter.in}.${parameter.name}`;
  return {
    type: 'object',
    properties: Object.fromEntries(parameters.map((one) => [nameOfParameter(one), one.schema])),
    required: parameters.filter(({ required }) => required).map(nameOfParameter),
    additionalProperties: false,
  };
}

/** Takes references, unions and enums apart, into schemas that each have one type or none. */
function variantsOf(schema: Given = true, document: ApiDocument): Schema[] {
  if (typeof schema === 'boolean') return schema ? [{}] : [];
  const { $ref, anyOf, oneOf, enum: values, ...rest } = schema;
  const branches = $ref
    ? [document.components.schemas[$ref.replace('#/components/schemas/', '')]]
    : (anyOf ??
      oneOf ??
      values?.map((value): Schema => ({ ...rest, const: value })) ??
      (Array.isArray(rest.type) ? rest.type.map((type): Schema => ({ ...rest, type })) : undefined));
  return branches ? branches.flatMap((branch) => variantsOf(branch, document)) : [schema];
}

/** What tells a variant from the others of its type: its one value, or that of a field such as `type`. */
function tagOf(schema: Schema): string | undefined {
  if ('const' in schema) return JSON.stringify(schema.const);
  const fields = Object.values(schema.properties ?? {});
  const tag = fields.find((field) => typeof field === 'object' && typeof field.const === 'string');
  return tag ? tagOf(tag as Schema) : undefined;
}

function nameOf(schema: Schema): string {
  return tagOf(schema) ?? String(schema.type ?? 'any value');
}

/** Whether `now` could be what has become of `old`. */
function succeeds(old: Schema, now: Schema, side: Side): boolean {
  const [wide, narrow] = side === 'request' ? [now, old] : [old, now];
  if (wide.type === undefined) return true;
  const sameType = wide.type === narrow.type || (wide.type === 'number' && narrow.type === 'integer');
  const isOtherCase = Object.entries(now.properties ?? {}).some(([name, field]) => {
    const [was, is] = [old.properties?.[name], field].map((one) =>
      typeof one === 'object' ? one.const : undefined,
    );
    return was !== undefined && is !== undefined && was !== is;
  });
  return sameType && !isOtherCase && (now.const === undefined || now.const === old.const);
}

function narrowedRules(old: Schema, now: Schema): string[] {
  const differs = (rule: keyof Schema): boolean => JSON.stringify(old[rule]) !== JSON.stringify(now[rule]);
  return [
    ...lowerBounds.filter((rule) => Number(now[rule] ?? -Infinity) > Number(old[rule] ?? -Infinity)),
    ...upperBounds.filter((rule) => Number(now[rule] ?? Infinity) < Number(old[rule] ?? Infinity)),
    ...opaqueRules.filter((rule) => rule in now && differs(rule)),
  ];
}

function changedFormat(old: Schema, now: Schema): string[] {
  return (['format', 'allOf', 'prefixItems'] as const).filter(
    (rule) => rule in old && JSON.stringify(old[rule]) !== JSON.stringify(now[rule]),
  );
}
