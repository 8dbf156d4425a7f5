import { createContext, Script } from 'node:vm';
import type { Ajv, ValidateFunction } from 'ajv';
import { Fault } from '../connections/faults.ts';

interface Check {
  validator: ValidateFunction;
  /** Bounds the work for each character of input. */
  weight: number;
}

const checks = new WeakMap<object, Check | undefined>();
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

async function compile(schema: Record<string, unknown>): Promise<Check | undefined> {
  const compiler = await compilerFor(schema);
  const validator = withinTime(() => compiler.compile({ ...schema, $async: false }));
  const text = JSON.stringify(schema);
  const isUnbounded = /"(pattern|patternProperties|uniqueItems|\$\w*ref)":/i.test(text);
  return validator && { validator, weight: isUnbounded ? Infinity : text.length };
}

/** Checks arguments against the server's own schema. One that cannot be applied leaves that to the server. */
export async function checkArguments(schema: Record<string, unknown>, input: unknown): Promise<void> {
  if (!checks.has(schema)) checks.set(schema, await compile(schema));
  const check = checks.get(schema);
  if (!check) return;
  const { validator, weight } = check;
  // The time limit costs a thread, which is more than all the rest of a call.
  const isQuick = weight * JSON.stringify(input ?? null).length < 1e7;
  const isValid = isQuick ? validator(input) : withinTime(() => validator(input));
  if (isValid === undefined) checks.set(schema, undefined);
  if (isValid !== false) return;

  const causes = (validator.errors ?? []).slice(0, 10).map(({ instancePath, message, params }) => {
    const detail: unknown = params.additionalProperty ?? params.allowedValues;
    return `input${instancePath.replaceAll('/', '.')}: ${message}${detail ? ` (${JSON.stringify(detail)})` : ''}`;
  });
  throw new Fault('rejected', `The call was not sent. ${causes.join('; ')}`);
}
