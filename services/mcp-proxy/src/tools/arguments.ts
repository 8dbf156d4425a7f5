import { createContext, Script } from 'node:vm';
import type { Ajv, ValidateFunction } from 'ajv';
import { Fault } from '../connections/faults.ts';

const validators = new WeakMap<object, ValidateFunction | null>();
const options = {
  strict: false,
  validateSchema: false,
  validateFormats: false,
  meta: false,
  logger: false,
} as const;

const invocation = new Script('work()');
let context: { work?: () => unknown } | undefined;

/** A schema is a stranger's program: one pattern can take for ever. Returns undefined if the work fails. */
function withinTime<T>(work: () => T): T | undefined {
  context ??= createContext();
  context.work = work;
  try {
    return invocation.runInContext(context, { timeout: 250 }) as T;
  } catch {
    return undefined;
  }
}

async function compilerFor({ $schema }: Record<string, unknown>): Promise<Pick<Ajv, 'compile'>> {
  const isOlder = typeof $schema === 'string' && $schema.includes('/draft-0');
  return isOlder
    ? new (await import('ajv')).Ajv(options)
    : new (await import('ajv/dist/2020.js')).Ajv2020(options);
}

/** Checks arguments against the server's own schema. One that cannot be applied leaves that to the server. */
export async function checkArguments(schema: Record<string, unknown>, input: unknown): Promise<void> {
  if (!validators.has(schema)) {
    const compiler = await compilerFor(schema);
    validators.set(schema, withinTime(() => compiler.compile({ ...schema, $async: false })) ?? null);
  }
  const validator = validators.get(schema);
  if (!validator) return;
  const isValid = withinTime(() => validator(input));
  if (isValid === undefined) validators.set(schema, null);
  if (isValid !== false) return;

  const causes = (validator.errors ?? []).slice(0, 10).map(({ instancePath, message, params }) => {
    const detail: unknown = params.additionalProperty ?? params.allowedValues;
    return `input${instancePath.replaceAll('/', '.')}: ${message}${detail ? ` (${JSON.stringify(detail)})` : ''}`;
  });
  throw new Fault('rejected', `The call was not sent. ${causes.join('; ')}`);
}
