import { messageOf, validate } from '@tenon/contracts';
import { z } from 'zod';

export type Variables = Record<string, string | undefined>;

/** A problem that the operator can fix. It is printed without a stack trace. */
export class SetupError extends Error {}

/**
 * One service's variables. Services never read `process.env`: in one process, each still gets
 * only what it would have in a pod of its own.
 */
export class Environment {
  private readonly variables: Variables;

  constructor(variables: Variables) {
    this.variables = Object.fromEntries(Object.entries(variables).filter(([, value]) => value));
  }

  read<Schema extends z.ZodObject>(schema: Schema): z.output<Schema> {
    try {
      return validate(schema, this.variables, 'environment');
    } catch (error) {
      throw new SetupError(
        messageOf(error).replaceAll(/Invalid input: expected \w+, received undefined/g, 'not set'),
      );
    }
  }
}

export const GatewayAddress = z.object({
  TENON_HOST: z.string().default('127.0.0.1'),
  TENON_PORT: z.coerce.number().int().min(1).max(65_535).default(7700),
});

/** How long a service that is told to stop lets its work finish. */
export function drainSeconds(environment: Environment): number {
  const Drain = z.object({ TENON_DRAIN_SECONDS: z.coerce.number().min(0).max(3600).default(2) });
  return environment.read(Drain).TENON_DRAIN_SECONDS;
}
