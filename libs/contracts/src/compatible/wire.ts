import { z } from 'zod';

export const Fields = z.record(z.string(), z.unknown());

export const ModelName = z
  .string()
  .min(1)
  .max(300)
  .describe('provider:model for one routed call, or agent:NAME for a whole run.');

export const TokenCap = z.int32().min(1);

type Tagged = z.ZodObject<{ type: z.ZodLiteral<string> }, z.core.$loose>;

/**
 * Objects told apart by `type`, in a protocol that keeps growing. The listed types are checked, and any other
 * is let through as it is, for a provider that knows it. To the compiler, all those others are "other".
 */
export function openUnion<const Options extends readonly [Tagged, ...Tagged[]]>(
  options: Options,
): z.ZodType<z.output<Options[number]> | { type: 'other' }> {
  const known = new Set(options.map(({ shape }) => shape.type.value));
  const other = z.looseObject({ type: z.string().refine((type) => !known.has(type), { abort: true }) });
  return z.union([z.discriminatedUnion('type', options), other]) as z.ZodType as z.ZodType<never>;
}

export function textOr<Part>(part: z.ZodType<Part>): z.ZodType<string | Part[]> {
  return z.union([z.string(), z.array(part)]);
}
