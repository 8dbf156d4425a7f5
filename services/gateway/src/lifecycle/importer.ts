import type { Readable } from 'node:stream';
import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  type Caller,
  fillWorkspace,
  findExecutor,
  type ImportReport,
  readJson,
  type Tenant,
  TenantSpec,
  TenonError,
  validate,
} from '@tenon/contracts';
import { acrossOwners, LongTransactions } from '@tenon/database';
import { randomToken } from '@tenon/runtime';
import { ConfigsStore, Keyring, TenantsStore } from '@tenon/tenancy';
import { type Header, openCarriedKey, readHeader } from './archive-format.ts';
import { archiveLines } from './archive-lines.ts';
import { ArchiveReader, type Destination } from './archive-reader.ts';
import { ErasuresStore } from './erasures.store.ts';
import { type Adjustments, Restoration } from './restoration.store.ts';
import { grantedAddresses } from './snapshot.store.ts';

/** Makes a tenant from an archive in one transaction. It never takes the archive's id, so it inherits nothing by it. */
@Injectable()
export class Importer {
  constructor(
    private readonly transactions: LongTransactions,
    private readonly tenants: TenantsStore,
    private readonly configs: ConfigsStore,
    private readonly erasures: ErasuresStore,
    private readonly keyring: Keyring,
    private readonly bus: Bus,
  ) {}

  async import(caller: Caller, code: string, source: Readable, passphrase?: string): Promise<ImportReport> {
    const lines = archiveLines(source);
    let first: string[] = [];
    while (first.length === 0) first = ((await lines.next()).value as string[] | undefined) ?? ['null'];
    const header = readHeader(readJson(Buffer.from(first[0] ?? ''), 'The archive’s first line'));
    const key = await openCarriedKey(header.data_key, passphrase);
    const archived = validate(TenantSpec, header.tenant.spec, 'tenant.spec');
    const prepared = await this.tenants.find(code);
    const spec = specFor(archived, prepared);
    const id = prepared?.id ?? randomToken().slice(0, 24);

    await using tx = await this.transactions.begin(acrossOwners(id), 'write');
    const restoration = new Restoration(tx, this.configs, id);
    const data_key = `\\x${Buffer.from(this.keyring.wrap(id, key)).toString('hex')}`;
    const origin_id = header.tenant.origin_id ?? header.tenant.id;
    await restoration.begin(
      { ...header.tenant, id, code, spec, data_key, origin_id },
      prepared !== undefined,
    );

    const reader = new ArchiveReader(this.destination(restoration));
    await reader.read(first.slice(1));
    for await (const some of lines) await reader.read(some);
    const { rows, workspaces, warnings } = reader.finish();

    const access = [archived.egress_allow, await grantedAddresses(tx)];
    if (access.flat().length > 0 && !this.wasGrantedHere(header, access)) {
      await restoration.withdrawAccess(prepared?.egress_allow ?? []);
      warnings.push(
        `Access to private hosts was left out, since this installation did not grant it: ${access.flat().join(', ')}.`,
      );
    }
    warnings.push(...describe(await restoration.finish()));
    await restoration.commit(caller, code, { rows, workspaces });
    return { tenant: await this.tenants.get(code), rows, workspaces, warnings };
  }

  private destination(restoration: Restoration): Destination {
    const { tenant, plane } = restoration;
    return {
      table: (name, columns) => restoration.openTable(name, columns),
      workspace: async (name) => {
        const [id, executor] = [
          randomToken().slice(0, 32),
          await this.bus.call(findExecutor, null, { plane }),
        ];
        await restoration.placeWorkspace(name, id, executor);
        await this.erasures.stage(tenant, { id, plane, executor });
        return (entries) =>
          this.bus.call(fillWorkspace, { tenant, workspace: id, entries }, { plane, address: executor });
      },
    };
  }

  private wasGrantedHere({ access_seal }: Header, access: string[][]): boolean {
    const seal = { id: `access ${JSON.stringify(access)}`, data_key: Buffer.from(access_seal, 'base64') };
    return this.keyring.holderOf(seal) !== 'unreadable';
  }
}

/** What the operator has prepared wins. A namespace's pods can only join a tenant that is there already. */
function specFor(archived: TenantSpec, prepared?: Tenant): TenantSpec {
  if (prepared) {
    const { id: _id, code: _code, created_at: _createdAt, ...spec } = prepared;
    return spec;
  }
  if (!archived.namespace) return archived;
  throw new TenonError(
    'conflict',
    `The archive’s tenant ran in the namespace "${archived.namespace}". Create the tenant first, with or without a namespace, and import into it.`,
  );
}

function describe({ keys, documents, cancelled }: Adjustments): string[] {
  return [
    ...(keys > 0 ? [`Keys that another tenant here has were left out: ${keys}.`] : []),
    ...documents.map((name) => `${name} has a new path, since another tenant here has the old one.`),
    ...(cancelled > 0 ? [`Runs that were under way during the export were cancelled: ${cancelled}.`] : []),
  ];
}
