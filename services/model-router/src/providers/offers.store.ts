import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { audit } from '@tenon/audit';
import {
  type Caller,
  notFound,
  type Offer,
  OfferSpec,
  type Page,
  type PageQuery,
  providers,
  TenonError,
  toPage,
  type Upserted,
} from '@tenon/contracts';
import { Database, pageOf, type Rows, tenantOnly, type Transaction } from '@tenon/database';
import { Keyring, lockRevision, mapSecretFields, operatorOf, withoutStamp } from '@tenon/tenancy';

/** What a secret field reads back as. Sent back, it keeps the stored value. */
const kept = '${secret:stored}';
const secretFields = providers.secretFields ?? [];

/** The operator's providers. Each is sealed whole, under a key of its own that no tenant's secrets share. */
@Injectable()
export class OffersStore {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  /** With their keys. */
  async madeTo(tenant: string): Promise<Offer[]> {
    const rows = await this.database.transaction(tenantOnly(tenant), (tx) =>
      tx.providerOffer.findMany({ orderBy: { name: 'asc' } }),
    );
    return rows.map((row) => this.open(row));
  }

  put(caller: Caller, name: string, given: OfferSpec, ifMatch?: string): Promise<Upserted<Offer>> {
    return this.database.platform(async (tx) => {
      const current = await lock(tx, name, ifMatch);
      const before = current && this.open(current);
      const spec = withKeptSecrets(given, before);
      const tenant_ids = spec.tenants === '*' ? [] : await idsOf(tx, spec.tenants);
      const reachesTheSame = tenant_ids.every((id) => current?.tenant_ids.includes(id));
      if (before && reachesTheSame && isDeepStrictEqual(withoutStamp(before), withoutStamp(spec)))
        return { created: false, value: masked(before) };
      const data_key = this.keyring.createDataKey(labelOf(name));
      const data = {
        revision: (current?.revision ?? 0) + 1,
        to_all: spec.tenants === '*',
        tenant_ids,
        data_key,
        sealed: this.keyring.unwrap({ id: labelOf(name), data_key }).seal(name, JSON.stringify(spec)),
      };
      const row = await tx.providerOffer.upsert({ where: { name }, create: { name, ...data }, update: data });
      await announce(tx, caller, name, current, row);
      return { created: !current, value: masked(this.open(row)) };
    });
  }

  async get(name: string): Promise<Offer> {
    const row = await this.database.platform((tx) => tx.providerOffer.findUnique({ where: { name } }));
    return masked(this.open(row ?? notFound('provider', name)));
  }

  async list(page: PageQuery): Promise<Page<Offer>> {
    const rows = await this.database.platform((tx) => tx.providerOffer.findMany(pageOf(page, 'name', 'asc')));
    return toPage(
      rows.map((row) => masked(this.open(row))),
      page.limit,
      ({ name }) => name,
    );
  }

  delete(caller: Caller, name: string, ifMatch?: string): Promise<void> {
    return this.database.platform(async (tx) => {
      const current = (await lock(tx, name, ifMatch)) ?? notFound('provider', name);
      await tx.providerOffer.delete({ where: { name } });
      await announce(tx, caller, name, current, null);
    });
  }

  private open({ name, revision, updated_at, data_key, sealed }: Rows.ProviderOffer): Offer {
    const json = this.keyring
      .unwrap({ id: labelOf(name), data_key })
      .open(name, sealed)
      .toString();
    return { name, revision, updated_at: updated_at.toISOString(), ...OfferSpec.parse(JSON.parse(json)) };
  }
}

/** No tenant's id has a slash. */
function labelOf(name: string): string {
  return `offers/${name}`;
}

function masked(offer: Offer): Offer {
  return mapSecretFields(offer, secretFields, () => kept);
}

function withKeptSecrets(spec: OfferSpec, current: Offer | null): OfferSpec {
  const stored = new Map<string, string>();
  mapSecretFields(current, secretFields, (text, path) => {
    stored.set(path, text);
    return text;
  });
  return mapSecretFields(spec, secretFields, (text, path) => {
    const value = text === kept ? stored.get(path) : text;
    if (value !== undefined && !value.includes('${secret:')) return value;
    throw new TenonError(
      'invalid_request',
      `${path}: give the value itself. An offered provider has no named secrets.`,
    );
  });
}

/** One change at a time, since each goes on to lock many tenants' rows. */
async function lock(tx: Transaction, name: string, ifMatch?: string): Promise<Rows.ProviderOffer | null> {
  await tx.$executeRaw`select pg_advisory_xact_lock(hashtextextended('offers', 0))`;
  return lockRevision(tx, `provider "${name}"`, ifMatch, () =>
    tx.providerOffer.findUnique({ where: { name } }),
  );
}

/** An offer is bound to ids, so that it does not pass to a later tenant with the same code. */
async function idsOf(tx: Transaction, codes: string[]): Promise<string[]> {
  const found = await tx.tenant.findMany({
    where: { code: { in: codes } },
    select: { id: true, code: true },
  });
  const known = new Set(found.map(({ code }) => code));
  const unknown = codes.find((code) => !known.has(code));
  if (unknown) throw new TenonError('invalid_request', `tenants: there is no tenant "${unknown}".`);
  return found.map(({ id }) => id);
}

/** Gives each tenant that had or has the offer a new version of its configuration, and an audit entry. */
async function announce(
  tx: Transaction,
  caller: Caller,
  name: string,
  before: Rows.ProviderOffer | null,
  after: Rows.ProviderOffer | null,
): Promise<void> {
  const named = [before, after].flatMap((offer) => offer?.tenant_ids ?? []);
  const tenants = await tx.tenant.updateManyAndReturn({
    where: before?.to_all || after?.to_all ? {} : { id: { in: named } },
    data: { config_version: { increment: 1 } },
    select: { id: true },
  });
  for (const { id } of tenants) {
    const has = after?.to_all || after?.tenant_ids.includes(id);
    await tx.$executeRaw`select enter_scope(${id}, '{}')`;
    await audit(tx, operatorOf(id, caller), has ? 'provider.offer' : 'provider.withdraw', name);
  }
}
