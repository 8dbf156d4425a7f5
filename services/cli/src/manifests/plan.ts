import { isDeepStrictEqual } from 'node:util';
import type { TenonClient } from '@tenon/client';
import { hasCode, type TenonError } from '@tenon/contracts';
import { gatherMistakes, type Mistake, mistakeAt, Mistakes, type Path } from '../files/mistakes.ts';
import { mapTexts, matches, valueAt } from './fields.ts';
import type { Spec } from './format.ts';
import { type Kind, nameOf, specOf } from './kind.ts';
import { kinds } from './kinds.ts';
import type { Declared } from './read.ts';
import { References } from './references.ts';
import { type Address, findStored, listStored } from './remote.ts';

/** How a declared document stands to the stored one. */
export interface Change {
  declared: Declared;
  stored?: Spec;
  before?: Spec;
  /** What it will read back as. It may hold secrets. */
  after: Spec;
  differs: boolean;
  /** Fields that do not read back, and so are sent whether or not they have changed. */
  unseen: string[];
}

export interface Removal extends Address {
  stored: Spec;
}

/** For one tenant, or for the platform. */
export interface Plan {
  changes: Change[];
  removals: Removal[];
  warnings: Mistake[];
}

/** Reads, and writes nothing. Without a client, the tenant is not there yet and all is new. */
export async function plan(client: TenonClient | undefined, all: Declared[], prune: boolean): Promise<Plan> {
  if (!client) return { changes: all.map((declared) => compare(declared)), removals: [], warnings: [] };
  const removals = prune ? await undeclared(client, all) : [];
  const references = new References(client, all, removals);
  const changes = await gatherMistakes(all, async (written) => {
    const declared = { ...written, spec: await references.resolve(written) };
    try {
      await declared.kind.check?.(client, declared.spec);
      return compare(declared, await findStored(client, declared));
    } catch (error) {
      throw hasCode(error, 'invalid_request') ? new Mistakes([locate(declared, error)]) : error;
    }
  });
  return { changes, removals, warnings: references.warnings };
}

/** The server's messages start with the field that they are about. */
export function locate({ source }: Declared, { message }: TenonError): Mistake {
  const [, field, rest = message] = /^([\w.-]+): (.*)$/s.exec(message) ?? [];
  const path = field?.split('.').map((step) => (/^\d+$/.test(step) ? Number(step) : step)) ?? [];
  const isEnvelope = ['name', 'scope'].includes(field ?? '');
  return mistakeAt(source, isEnvelope ? path : ['spec', ...path], rest);
}

export function isSecretLiteral({ secretFields = [] }: Kind, text: string, path: Path): boolean {
  return secretFields.some((pattern) => matches(pattern, path)) && !/\$\{(secret|sealed):/.test(text);
}

function compare(declared: Declared, stored?: Spec): Change {
  const { kind, spec } = declared;
  const before = stored && specOf(kind, stored);
  const { after: expected, unseen } = kind.expect?.(spec, before) ?? { after: spec, unseen: [] as string[] };
  const filled = (kind.filledIn ?? []).map((field) => [field, spec[field] ?? before?.[field]]);
  const after = mapTexts({ ...expected, ...Object.fromEntries(filled) } as Spec, (text, path) => {
    const held = valueAt(before, path);
    const isHidden = typeof held === 'string' && /^\$\{(secret|sealed):[^}]+\}$/.test(held);
    if (!isHidden || !isSecretLiteral(kind, text, path)) return text;
    unseen.push(path.join('.'));
    return held;
  });
  return { declared, stored, before, after, unseen, differs: !isDeepStrictEqual(before, after) };
}

/** Only of the kinds and scopes that the files declare something in. Those that refer to others go first. */
async function undeclared(client: TenonClient, all: Declared[]): Promise<Removal[]> {
  const removals: Removal[] = [];
  // A document without a scope may be in the same one as another that names it.
  const identity = (kind: Kind, stored: Spec): string =>
    JSON.stringify([kind.name, nameOf(kind, stored), stored.scope, stored.group]);
  const wanted = new Set<string>();
  const found = new Map<string, Removal>();
  for (const [first, ...others] of Map.groupBy(all, (d) => `${d.kind.name} ${d.scope} ${d.group}`).values()) {
    if (!first?.kind.list) continue;
    const { kind, tenant, scope, group } = first;
    for (const stored of await listStored(client, first)) {
      const name = nameOf(kind, stored);
      found.set(identity(kind, stored), { kind, name, tenant, scope, group, stored });
      if (kind.isKept?.(stored) || [first, ...others].some((declared) => declared.name === name))
        wanted.add(identity(kind, stored));
    }
  }
  for (const [key, removal] of found) if (!wanted.has(key)) removals.push(removal);
  return removals.toSorted((a, b) => kinds.indexOf(b.kind) - kinds.indexOf(a.kind));
}
