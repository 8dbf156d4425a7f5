import { isObject } from '@tenon/contracts';

type Schema = Record<string, unknown>;

/** References can multiply a small schema without end, so expansion stops at these. */
const most = { depth: 12, expandedCharacters: 30_000 };

const copied = [
  'type',
  'title',
  'description',
  'default',
  'enum',
  'format',
  'pattern',
  'minimum',
  'maximum',
  'minLength',
  'maxLength',
  'minItems',
  'maxItems',
];

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

function propertiesOf(schema: Schema): Schema {
  return isObject(schema.properties) ? schema.properties : {};
}

/**
 * Rewrites a tool's input schema in the subset that every provider takes: an object at the root, no references,
 * `properties` on each object and `items` on each array. There is one form for all, since a fallback can change
 * the provider within a run. It may allow more than the original, against which the arguments are checked.
 */
export function portableSchema(root: Schema): Schema {
  let budget = most.expandedCharacters;

  function convert(node: unknown, depth: number, following: readonly string[]): Schema {
    if (!isObject(node) || depth > most.depth) return {};
    if (typeof node.$ref === 'string') {
      const { $ref, ...siblings } = node;
      const target = resolve(root, $ref);
      const expands =
        !following.includes($ref) && budget > 0 && (budget -= JSON.stringify(target).length) > 0;
      const { type, description } = target;
      return convert({ ...(expands ? target : { type, description }), ...siblings }, depth, [
        ...following,
        $ref,
      ]);
    }
    const child = (value: unknown): Schema => convert(value, depth + 1, following);
    const schema: Schema = Object.fromEntries(
      copied.flatMap((key) => (node[key] === undefined ? [] : [[key, node[key]]])),
    );
    if ('const' in node) schema.enum = [node.const];
    if (!Array.isArray(schema.enum)) delete schema.enum;

    const types = [node.type ?? (node.properties ? 'object' : node.items ? 'array' : [])].flat();
    if (types.length === 1) schema.type = types[0];
    if (types.includes('object')) {
      const properties = Object.entries(propertiesOf(node)).map(([name, value]) => [name, child(value)]);
      schema.properties = Object.fromEntries(properties);
      const { additionalProperties: others } = node;
      if (others !== undefined)
        schema.additionalProperties = isObject(others) ? child(others) : others !== false;
    }
    if (Array.isArray(node.required))
      schema.required = node.required.filter((name) => typeof name === 'string');
    if (types.includes('array')) schema.items = node.prefixItems ? {} : child(node.items);
    const choices = listOf(node.anyOf ?? node.oneOf).map(child);
    if (choices.length > 0) schema.anyOf = choices;
    return listOf(node.allOf).map(child).reduce(both, schema);
  }

  const { anyOf, enum: _values, ...schema } = convert(root, 0, ['#']);
  if (![schema.type ?? 'object'].flat().includes('object'))
    throw new Error('Its input schema is not that of an object.');
  const flat = anyOf ? both(schema, either(anyOf as Schema[])) : schema;
  const properties = propertiesOf(flat);
  const required = listOf(flat.required).filter((name) => Object.hasOwn(properties, name as string));
  return { ...flat, type: 'object', properties, required: required.length > 0 ? required : undefined };
}

function resolve(root: Schema, reference: string): Schema {
  const [base, ...steps] = reference.split('/');
  const keys = steps.map((step) => decodeURIComponent(step).replaceAll('~1', '/').replaceAll('~0', '~'));
  const target = keys.reduce<unknown>((node, key) => (node as Schema | undefined)?.[key], root);
  if (base === '#' && target !== undefined) return isObject(target) ? target : {};
  // An anchor is valid, and is left for the check of the arguments.
  if (/^#\w/.test(reference)) return {};
  throw new Error(`Its input schema refers to ${reference.slice(0, 200)}, which it does not hold.`);
}

function both(a: Schema, b: Schema): Schema {
  const required = [...new Set([...listOf(a.required), ...listOf(b.required)])];
  return {
    ...b,
    ...a,
    ...((a.properties ?? b.properties) ? { properties: { ...propertiesOf(b), ...propertiesOf(a) } } : {}),
    ...(required.length > 0 && { required }),
  };
}

/** One object that allows each of the choices. */
function either(choices: Schema[]): Schema {
  const forms = Map.groupBy(
    choices.flatMap((choice) => Object.entries(propertiesOf(choice))),
    ([name]) => name,
  );
  const properties = [...forms].map(([name, entries]) => {
    const distinct = [...new Map(entries.map(([, form]) => [JSON.stringify(form), form])).values()];
    return [name, distinct.length === 1 ? distinct[0] : { anyOf: distinct }];
  });
  return {
    properties: Object.fromEntries(properties),
    required: listOf(choices[0]?.required).filter((name) =>
      choices.every((choice) => listOf(choice.required).includes(name)),
    ),
  };
}
