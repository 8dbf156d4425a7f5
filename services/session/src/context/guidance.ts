import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import { type Guidance, loadGuidance } from '@tenon/contracts';
import { whileUnavailable } from '@tenon/runtime';
import { LRUCache } from 'lru-cache';
import type { RunContext } from '../loop/run.ts';

const memoryRestartMs = 60_000;
const none: Guidance = { team: {}, own: {}, skills: [] };

/** The prompt files and skills of a run's scope, cached by a version that its claim already brought. */
@Injectable()
export class GuidanceCache {
  private readonly cache = new LRUCache<string, Guidance>({
    maxSize: 16_000_000,
    sizeCalculation: (guidance) => JSON.stringify(guidance).length + 200,
  });

  constructor(private readonly bus: Bus) {}

  async of({ config, session: { owner }, signal }: RunContext): Promise<Guidance> {
    if (config.guidanceVersion === 0) return none;
    const key = `${config.id}/${config.guidanceVersion}/${owner}`;
    const cached = this.cache.get(key);
    if (cached) return cached;
    const guidance = await whileUnavailable({ forMs: memoryRestartMs, signal }, () =>
      this.bus.call(loadGuidance, { tenant: config.id, owner }, { signal }),
    );
    this.cache.set(key, guidance);
    return guidance;
  }
}
