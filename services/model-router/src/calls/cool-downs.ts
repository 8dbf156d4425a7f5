import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import type { Topic } from '@tenon/contracts';
import { LRUCache } from 'lru-cache';
import type { ProviderFailure } from '../protocols/provider-failure.ts';
import type { CatalogueEntry } from '../providers/catalogue.ts';
import type { Call } from './call.ts';

const afterFailureMs = 30_000;
/** A provider that names a later time is asked again after this long, in case its limit was raised. */
const longestMs = 3_600_000;

export interface CoolDown {
  /** The time that the provider named. Without one, the model is only tried last. */
  closedUntil?: number;
  status?: number;
}

const modelCooled: Topic<{ key: string; forMs: number; coolDown: CoolDown }> = { subject: 'cool-downs' };

/** The models that have just failed. A replica that misses a broadcast only makes one more request. */
@Injectable()
export class CoolDowns implements OnModuleInit {
  private readonly cooling = new LRUCache<string, CoolDown>({ max: 10_000, ttl: afterFailureMs });

  constructor(private readonly bus: Bus) {}

  onModuleInit(): void {
    this.bus.subscribe(modelCooled, ({ key, forMs, coolDown }) =>
      this.cooling.set(key, coolDown, { ttl: forMs }),
    );
  }

  of(call: Call, entry: CatalogueEntry): CoolDown | undefined {
    return this.cooling.get(keyOf(call, entry));
  }

  start(call: Call, entry: CatalogueEntry, { retryAfterMs, status }: ProviderFailure): void {
    const key = keyOf(call, entry);
    const forMs = Math.ceil(Math.min(retryAfterMs || afterFailureMs, longestMs));
    const coolDown = { closedUntil: retryAfterMs ? Date.now() + retryAfterMs : undefined, status };
    this.cooling.set(key, coolDown, { ttl: forMs });
    this.bus.publish(modelCooled, { key, forMs, coolDown });
  }
}

/** A change to the configuration, such as a new key, ends a cool-down. No tenant can start another's. */
function keyOf({ catalogue: { config } }: Call, { ref }: CatalogueEntry): string {
  return `${config.id}/${config.version}/${ref}`;
}
