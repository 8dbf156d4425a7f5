import type { TenonClient } from '@tenon/client';
import type { DocumentApi, RouteSpec } from '@tenon/contracts';
import type { z } from 'zod';
import type { Spec } from './format.ts';

/** What `apply`, `diff`, `get` and `delete` know of a kind of document. */
export interface Kind {
  name: string;
  plural: string;
  schema: z.ZodType;
  put: RouteSpec;
  get: RouteSpec;
  list?: RouteSpec;
  delete?: RouteSpec;
  /** Paths of the fields that may not read back; `*` stands for every key. */
  secretFields?: readonly string[];
  /** For the path of a field, the kind that it names, or `model`. */
  references?: Record<string, string>;
  /** Fields that the server fills in when they are left out. */
  filledIn?: readonly string[];
  /** Whether `--prune` leaves it alone. */
  isKept?(stored: Spec): boolean;
  /** Whether replacing it loses something that cannot be read back. */
  holdsMore?(stored: Spec): boolean;
  /** What the spec will read back as, if not as it is sent, and what of it cannot be compared. */
  expect?(spec: Spec, before: Spec | undefined): { after: Spec; unseen: string[] };
  /** The request, if the spec is not its body. */
  request?(spec: Spec): { body: Spec } | { upload: Blob };
  /** Asks the server about a spec, and stores nothing. */
  check?(client: TenonClient, spec: Spec): Promise<unknown>;
}

export function documentKind<Body>(api: DocumentApi<Body>, more: Partial<Kind> = {}): Kind {
  const { kind: plural, schema, put, get, list, secretFields } = api;
  return {
    name: plural.replace(/s$/, ''),
    plural,
    schema,
    put,
    get,
    list,
    delete: api.delete,
    secretFields,
    ...more,
  };
}

/** The path parameter that takes the name. The settings have none. */
export function nameParameter({ get }: Kind): string | undefined {
  return Object.keys(get.params?.shape ?? {})[0];
}

export function isScoped({ get }: Kind): boolean {
  return 'scope' in (get.query?.shape ?? {});
}

export function nameOf(kind: Kind, stored: Spec): string | undefined {
  const parameter = nameParameter(kind);
  return parameter && ((stored[parameter] ?? stored.name) as string);
}

/** What the server answered, without its revision, times and state. */
export function specOf({ schema }: Kind, stored: Spec): Spec {
  const { shape } = schema as z.ZodObject;
  return Object.fromEntries(Object.entries(stored).filter(([field]) => field in shape));
}
