import { createContext, Script } from 'node:vm';
import { Ajv, type ErrorObject, type ValidateFunction } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { LRUCache } from 'lru-cache';

export interface SchemaTask {
  schema: string;
  /** JSON. Without it, only the schema is checked. */
  value?: string;
  /** What a fault calls the value. */
  name?: string;
}

export type SchemaVerdict = { faults: string[] } | { unusable: string };

const timeLimitMs = 2000;
const options = { strict: false, validateFormats: false, allErrors: true, logger: false } as const;
const dialects = { draft7: new Ajv(options), draft2020: new Ajv2020(options) };
// Compiles the meta-schemas now: ended midway by the time limit, they would stay broken.
for (const dialect of Object.values(dialects)) void dialect.validateSchema({});

const compiled = new LRUCache<string, ValidateFunction>({ max: 200, memoMethod: compile });
const invocation = new Script('work()');
const context: { work?: () => unknown } = createContext();

/** Each schema gets a compiler of its own, so that none can refer to another by its $id. */
function compile(text: string): ValidateFunction {
  const { $schema, ...schema } = JSON.parse(text) as Record<string, unknown>;
  const isOlder = typeof $schema === 'string' && $schema.includes('/draft-0');
  const dialect = isOlder ? dialects.draft7 : dialects.draft2020;
  if (!dialect.validateSchema(schema)) throw new Error(describe(dialect.errors, 'schema')[0]);
  const compiler = new (isOlder ? Ajv : Ajv2020)({ ...options, meta: false, validateSchema: false });
  return compiler.compile({ ...schema, $async: false });
}

function describe(errors: ErrorObject[] | null | undefined, root: string): string[] {
  return (errors ?? []).slice(0, 10).map(({ instancePath, message, params }) => {
    const detail: unknown = params.additionalProperty ?? params.allowedValues;
    const text = `${root}${instancePath.replaceAll('/', '.')} ${message}${detail ? ` (${JSON.stringify(detail)})` : ''}`;
    return text.slice(0, 500).toWellFormed();
  });
}

export default function check({ schema, value, name = '' }: SchemaTask): SchemaVerdict {
  context.work = (): SchemaVerdict => {
    const fits = compiled.memo(schema);
    return { faults: value === undefined || fits(JSON.parse(value)) ? [] : describe(fits.errors, name) };
  };
  try {
    return invocation.runInContext(context, { timeout: timeLimitMs }) as SchemaVerdict;
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    return {
      unusable:
        code === 'ERR_SCRIPT_EXECUTION_TIMEOUT' ? `it took more than ${timeLimitMs / 1000} s` : message,
    };
  }
}
