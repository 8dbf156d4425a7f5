import type { TenonClient } from '@tenon/client';
import { eraseTenant, listSecrets, messageOf, TenonError } from '@tenon/contracts';
import mergePatch from 'json-merge-patch';
import { listAll, sideOf } from '../client/connect.ts';
import { describeMistake, type Mistake } from '../files/mistakes.ts';
import type { Spec } from './format.ts';
import { specOf } from './kind.ts';
import { offeredProvider, providerKind, settings, tenantKind } from './kinds.ts';
import { type Change, locate, type Plan, plan, type Removal } from './plan.ts';
import type { Declared } from './read.ts';
import { type Address, labelOf, remove, store } from './remote.ts';
import { type Survey, survey } from './survey.ts';
import { TenantAccess } from './tenant-access.ts';

export interface Result {
  address: Address;
  action: 'created' | 'updated' | 'unchanged' | 'deleted' | 'suspended' | 'skipped';
}

export interface Report {
  results: Result[];
  warnings: Mistake[];
}

/** Applies all the documents or, on a mistake, takes back what it has written. */
export async function applyManifests(
  all: Declared[],
  { prune = false, dryRun = false } = {},
): Promise<Report> {
  await using access = new TenantAccess();
  const found = await survey(all, access, prune);
  const skipped = found.tenants
    .filter(({ state }) => state === 'suspended')
    .flatMap(({ declared }) => declared.map((address): Result => ({ address, action: 'skipped' })));
  const results = dryRun ? foresee(found) : await new Writer(access).write(found, prune);
  return { results: [...results, ...skipped], warnings: found.tenants.flatMap(({ warnings }) => warnings) };
}

function foresee({ platform, tenants }: Survey): Result[] {
  return [platform, ...tenants].flatMap(({ changes, removals }) => [
    ...changes.map(({ declared, stored, differs }): Result => ({
      address: declared,
      action: stored ? (differs ? 'updated' : 'unchanged') : 'created',
    })),
    ...removals.map(removalResult),
  ]);
}

function removalResult(address: Removal): Result {
  return { address, action: address.kind === tenantKind ? 'suspended' : 'deleted' };
}

/** Whether the write loses something that could not be put back, such as the old value of a secret. */
function isFinal({ declared: { kind, spec }, stored, unseen }: Change): boolean {
  if (!stored) return false;
  const generated = JSON.stringify(stored).match(
    new RegExp(String.raw`\$\{secret:${kind.plural}\.[^}]+\}`, 'g'),
  );
  const dropsOne = kind !== settings && generated?.some((secret) => !JSON.stringify(spec).includes(secret));
  return kind.holdsMore?.(stored) ?? (unseen.length > 0 || dropsOne === true);
}

/** The API has no transaction that spans documents. So what can be undone goes first, and the rest after it. */
class Writer {
  private readonly done: (Result & { undo?: () => Promise<unknown> })[] = [];
  private current?: Declared;

  constructor(private readonly access: TenantAccess) {}

  async write({ platform, tenants }: Survey, prune: boolean): Promise<Result[]> {
    const suspends = ({ declared: { kind, spec } }: Change): boolean =>
      kind === tenantKind && spec.status === 'suspended';
    const final: Change[] = [];
    const writeReversible = async ({ changes }: Pick<Plan, 'changes'>): Promise<void> => {
      for (const change of changes) {
        // Agents may need a provider's new models, so that change cannot wait.
        const isNeeded = change.differs && [providerKind, offeredProvider].includes(change.declared.kind);
        if (isFinal(change) && !isNeeded) final.push(change);
        else await this.put(change);
      }
    };
    try {
      // A suspended tenant takes no documents, so it is suspended after them.
      const suspensions = platform.changes.filter(suspends);
      for (const change of suspensions.filter(({ stored }) => !stored))
        await this.put({
          ...change,
          declared: { ...change.declared, spec: { ...change.after, status: 'active' } },
        });
      await writeReversible({ changes: platform.changes.filter((change) => !suspends(change)) });
      for (const tenant of tenants) {
        this.current = undefined;
        if (tenant.state === 'coming')
          Object.assign(tenant, await plan(await this.access.enter(tenant.code), tenant.declared, prune));
        await writeReversible(tenant);
      }
      for (const change of final) await this.put(change);
      for (const removal of tenants.flatMap(({ removals }) => removals)) await this.remove(removal);
      await this.access[Symbol.asyncDispose]();
      for (const change of suspensions) await this.put(change);
      for (const removal of platform.removals) await this.remove(removal);
    } catch (error) {
      throw await this.takeBack(error);
    }
    // A tenant that was created and then suspended counts once.
    return [...Map.groupBy(this.done, ({ address }) => labelOf(address)).values()].flatMap((results) =>
      results.slice(0, 1),
    );
  }

  private async put(change: Change): Promise<void> {
    const { declared, stored, before, differs, unseen } = change;
    this.current = declared;
    if (!differs && unseen.length === 0)
      return void this.done.push({ address: declared, action: 'unchanged' });

    const client = await this.access.clientFor(declared);
    // Only the time of its secret shows whether a document's literal was new.
    const secretTimes = async (): Promise<unknown> =>
      !differs && declared.kind.secretFields && sideOf(declared.kind.put) === 'tenant'
        ? listAll(listSecrets, {}, { client })
        : undefined;
    const was = JSON.stringify([stored?.revision, await secretTimes()]);
    const { created, value } = await store(client, declared, declared.spec, stored);
    const isNew = differs || was !== JSON.stringify([value.revision, await secretTimes()]);
    const undo = (): Promise<unknown> =>
      before ? restore(client, declared, before, value) : discard(client, declared, created);
    this.done.push({
      address: declared,
      action: created ? 'created' : isNew ? 'updated' : 'unchanged',
      undo: isFinal(change) ? undefined : undo,
    });
  }

  private async remove(removal: Removal): Promise<void> {
    this.current = undefined;
    const client = await this.access.clientFor(removal);
    if (removal.kind === tenantKind)
      await store(client, removal, { ...specOf(tenantKind, removal.stored), status: 'suspended' });
    else await remove(client, removal);
    this.done.push(removalResult(removal));
  }

  private async takeBack(error: unknown): Promise<unknown> {
    const written = this.done.filter(({ action }) => action !== 'unchanged');
    const left: string[] = [];
    for (const { address, action, undo } of written.toReversed()) {
      const why = undo ? await undo().then(() => undefined, messageOf) : 'This cannot be undone.';
      if (why) left.push(`${labelOf(address)} stays ${action}. ${why}`);
    }
    if (!(error instanceof TenonError)) return error;
    const mistake = this.current && locate(this.current, error);
    const lines = [
      mistake ? describeMistake(mistake) : error.message,
      ...(written.length > left.length ? ['What had been written was taken back.'] : []),
      ...left,
    ];
    return new TenonError(error.code, lines.join('\n'), {
      ...error.details,
      ...(mistake && { mistakes: [mistake] }),
      left,
    });
  }
}

function restore(client: TenonClient, address: Address, before: Spec, written: Spec): Promise<unknown> {
  const spec = address.kind === settings ? (mergePatch.generate(written, before) ?? {}) : before;
  return store(client, address, spec as Spec, written);
}

/** Only what this very run made is removed, never what somebody else made meanwhile. */
async function discard(client: TenonClient, address: Address, created: boolean): Promise<void> {
  if (!created) throw new TenonError('conflict', 'Somebody else had just created it.');
  if (address.kind === tenantKind) await client.call(eraseTenant, { params: { code: address.name ?? '' } });
  else await remove(client, address);
}
