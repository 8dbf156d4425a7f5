import { Injectable } from '@nestjs/common';
import type { MasterKeyState } from '@tenon/contracts';
import { Database, type Transaction } from '@tenon/database';
import { Keyring } from '@tenon/tenancy';

interface WrappedKey {
  id: string;
  data_key: Uint8Array<ArrayBuffer>;
  /** Does nothing if the row has been given another key meanwhile. */
  replace(tx: Transaction, data_key: Uint8Array<ArrayBuffer>): Promise<unknown>;
}

/** The data keys themselves never change, so nothing else is sealed again and no cache goes stale. */
@Injectable()
export class MasterKeyStore {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  async state(): Promise<MasterKeyState> {
    const state = { current: 0, spare: 0, unreadable: 0 };
    for (const key of await this.all()) state[this.keyring.holderOf(key)]++;
    return state;
  }

  /** A transaction for each key, so that no tenant waits for the others. */
  async rotate(): Promise<void> {
    for (const key of await this.all()) {
      if (this.keyring.holderOf(key) !== 'spare') continue;
      await this.database.platform((tx) =>
        key.replace(tx, this.keyring.wrap(key.id, this.keyring.open(key))),
      );
    }
  }

  private all(): Promise<WrappedKey[]> {
    return this.database.platform(async (read) => [
      ...(await read.tenant.findMany({ select: { id: true, data_key: true } })).map((where): WrappedKey => ({
        ...where,
        replace: (tx, data_key) => tx.tenant.updateMany({ where, data: { data_key } }),
      })),
      ...(
        await read.providerOffer.findMany({ select: { name: true, data_key: true, updated_at: true } })
      ).map(({ updated_at, ...where }): WrappedKey => ({
        id: `offers/${where.name}`,
        data_key: where.data_key,
        replace: (tx, data_key) => tx.providerOffer.updateMany({ where, data: { data_key, updated_at } }),
      })),
    ]);
  }
}
