import { connect, sideOf } from '../client/connect.ts';
import { gatherMistakes, mistakeAt, Mistakes } from '../files/mistakes.ts';
import { tenantKind } from './kinds.ts';
import { type Plan, plan } from './plan.ts';
import type { Declared } from './read.ts';
import { findStored } from './remote.ts';
import type { TenantAccess } from './tenant-access.ts';

export interface TenantPlan extends Plan {
  code: string | undefined;
  declared: Declared[];
  /** A tenant that is `coming` is new or is being resumed, so nothing of it could be read. */
  state: 'active' | 'coming' | 'suspended';
}

export interface Survey {
  platform: Plan;
  tenants: TenantPlan[];
}

/** Compares all the documents with what is stored, and throws every mistake that can be seen without a write. */
export async function survey(all: Declared[], access: TenantAccess, prune: boolean): Promise<Survey> {
  const { platform: ofPlatform = [], tenant: ofTenants = [] } = Object.groupBy(all, ({ kind }) =>
    sideOf(kind.put),
  );
  const platform = await plan(
    ofPlatform.length > 0 ? await connect('platform') : undefined,
    ofPlatform,
    prune,
  );

  const stateOf = async (code: string | undefined, declared: Declared[]): Promise<TenantPlan['state']> => {
    if (code === undefined || (await access.ownClient(code))) return 'active';
    const stored = await findStored(await connect('platform'), { kind: tenantKind, name: code });
    const wanted = ofPlatform.find(({ kind, name }) => kind === tenantKind && name === code);
    if (stored?.status === 'active') return 'active';
    if (stored) return wanted?.spec.status === 'active' ? 'coming' : 'suspended';
    if (wanted) return 'coming';
    throw new Mistakes(
      declared.map(({ source }) => mistakeAt(source, ['tenant'], `There is no tenant "${code}".`)),
    );
  };

  const tenants = await gatherMistakes(
    [...Map.groupBy(ofTenants, ({ tenant }) => tenant)],
    async ([code, declared]) => {
      const state = await stateOf(code, declared);
      const client = state === 'active' ? await access.enter(code) : undefined;
      return { code, declared, state, ...(await plan(client, state === 'suspended' ? [] : declared, prune)) };
    },
  );
  return { platform, tenants };
}
