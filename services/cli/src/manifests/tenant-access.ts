import { TenonClient } from '@tenon/client';
import { createTenantKey, revokeKey, TenonError, whoAmI } from '@tenon/contracts';
import { connect, sideOf } from '../client/connect.ts';
import type { Address } from './remote.ts';

const keyLifeMs = 15 * 60_000;

/**
 * A client for each tenant that documents name. The platform admin has no right within a tenant, so it makes
 * itself a short-lived admin key there, which that tenant's audit shows.
 */
export class TenantAccess implements AsyncDisposable {
  private readonly clients = new Map<string, Promise<TenonClient>>();
  private readonly own = new Map<string, Promise<TenonClient | undefined>>();
  private readonly keys: { client: TenonClient; id: string }[] = [];

  clientFor({ kind, tenant }: Address): Promise<TenonClient> {
    return sideOf(kind.get) === 'platform' ? connect('platform') : this.enter(tenant);
  }

  enter(code: string | undefined): Promise<TenonClient> {
    if (code === undefined) return connect();
    const client = this.clients.get(code) ?? this.ownClient(code).then((own) => own ?? this.withNewKey(code));
    this.clients.set(code, client);
    return client;
  }

  /** Undefined unless the tenant's credential that we hold is for this one. */
  ownClient(code: string): Promise<TenonClient | undefined> {
    const find = async (): Promise<TenonClient | undefined> => {
      const client = await connect('tenant', code);
      return (await client.call(whoAmI)).tenant === code ? client : undefined;
    };
    const own =
      this.own.get(code) ??
      find().catch((error: unknown) => {
        if (error instanceof TenonError && error.code !== 'unavailable') return undefined;
        throw error;
      });
    this.own.set(code, own);
    return own;
  }

  /** A key that cannot be revoked now, since its tenant is gone or suspended, soon expires. */
  async [Symbol.asyncDispose](): Promise<void> {
    this.clients.clear();
    await Promise.allSettled(
      this.keys.splice(0).map(({ client, id }) => client.call(revokeKey, { params: { id } })),
    );
  }

  private async withNewKey(code: string): Promise<TenonClient> {
    const platform = await connect('platform');
    const expires_at = new Date(Date.now() + keyLifeMs).toISOString();
    const { id, key } = await platform.call(createTenantKey, {
      params: { code },
      body: { role: 'admin', name: 'tenon CLI', expires_at },
    });
    const client = new TenonClient({ ...platform.options, key });
    this.keys.push({ client, id });
    return client;
  }
}
