import { z } from 'zod';
import type { Json } from './paths.ts';

/** What a contract says of one value. The forms choose their inputs by it. */
export type Shape = z.core.JSONSchema.JSONSchema;

type FieldShape = Shape & { isRequired: boolean };

export function shapeOf(schema: z.ZodType): Shape {
  const { $defs, ...shape } = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
  const inline = (_key: string, value: Shape | null): unknown => {
    if (typeof value?.$ref !== 'string') return value;
    const { $ref, ...own } = value;
    return { ...($defs?.[$ref.replace('#/$defs/', '')] as Shape), ...own };
  };
  return JSON.parse(JSON.stringify(shape, inline)) as Shape;
}

export function variantsOf(shape: Shape): Shape[] {
  const variants = shape.anyOf ?? shape.oneOf;
  return variants ? variants.flatMap(variantsOf).filter(({ type }) => type !== 'null') : [shape];
}

/** Of a union, it takes each variant that has the field. */
export function shapeAt(shape: Shape, path: string): FieldShape {
  return path.split('.').reduce<FieldShape>(
    (parent, key) => {
      if (parent.type === 'array') return { ...(parent.items as Shape), isRequired: parent.isRequired };
      const owners = variantsOf(parent).filter(({ properties }) => properties?.[key]);
      const found = owners.map(({ properties }) => properties?.[key] as Shape);
      if (found.length === 0) throw new Error(`The contract has no field ${path}.`);
      const isRequired = parent.isRequired && owners.every(({ required }) => required?.includes(key));
      return { ...(found.length > 1 ? { anyOf: found } : found[0]), isRequired };
    },
    { ...shape, isRequired: true },
  );
}

export function choicesOf(shape: Shape): string[] {
  const choices = variantsOf(shape).map((variant) => variant.enum ?? (variant.const ? [variant.const] : []));
  return choices.every((some) => some.length > 0) ? [...new Set(choices.flat().map(String))] : [];
}

/** Leaves out what the server adds to a document, such as its revision. */
export function writablePart(shape: Shape, document: object): Json {
  const variants = variantsOf(shape);
  return Object.fromEntries(
    Object.entries(document).filter(([key]) => variants.some(({ properties }) => properties?.[key])),
  );
}
