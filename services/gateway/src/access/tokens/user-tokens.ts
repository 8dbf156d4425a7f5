import { Injectable } from '@nestjs/common';
import { type BackendContext, TenonError } from '@tenon/contracts';
import { DataKey, Keyring } from '@tenon/tenancy';
import { LRUCache } from 'lru-cache';
import { AccessStore } from '../access.store.ts';

const prefix = 'tnu_';
const shape = /^tnu_([a-z0-9]{1,64})_([\w-]+)$/;

export interface TokenContent {
  tenant: string;
  /** The key that minted it. */
  key: string;
  user: string;
  /** When that user was created. Times are in milliseconds. */
  user_since: number;
  expires_at: number;
  agents: string[];
  context?: BackendContext;
}

export function isUserToken(text: string): boolean {
  return text.startsWith(prefix);
}

/** A user token is its content, encrypted under its tenant's key. So none is stored, and its holder cannot read it. */
@Injectable()
export class UserTokens {
  private readonly keys = new LRUCache<string, DataKey>({ max: 5000, ttl: 60_000 });

  constructor(
    private readonly store: AccessStore,
    private readonly keyring: Keyring,
  ) {}

  async seal({ tenant, ...content }: TokenContent): Promise<string> {
    const sealed = (await this.keyOf(tenant)).seal(tenant, JSON.stringify(content));
    return `${prefix}${tenant}_${Buffer.from(sealed).toString('base64url')}`;
  }

  async open(token: string): Promise<TokenContent> {
    const [, tenant = '', sealed = ''] = shape.exec(token) ?? refuse();
    const key = await this.keyOf(tenant);
    try {
      const content = key.open(tenant, Buffer.from(sealed, 'base64url')).toString();
      return { ...(JSON.parse(content) as TokenContent), tenant };
    } catch {
      return refuse();
    }
  }

  private async keyOf(tenant: string): Promise<DataKey> {
    const cached = this.keys.get(tenant);
    if (cached) return cached;
    const row = (await this.store.findTenant(tenant)) ?? refuse();
    const key = new DataKey(this.keyring.unwrap(row).derive('user tokens'));
    this.keys.set(tenant, key);
    return key;
  }
}

function refuse(): never {
  throw new TenonError('unauthenticated', 'This user token is not valid.');
}
