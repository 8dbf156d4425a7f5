import { Injectable } from '@nestjs/common';
import { ownerOf, TenonError } from '@tenon/contracts';
import { Jobs } from '@tenon/jobs';
import { sha256 } from '@tenon/runtime';
import type { Thread } from './threads.store.ts';

/** As long as an approval can stay open. */
const rememberedSeconds = 30 * 86_400;

function placeOf({ caller, agent, name }: Thread, key: string): string {
  return `tenon:command:${sha256(JSON.stringify([caller.tenant, ownerOf(caller), agent, name, key]))}`;
}

function unreachable(): never {
  throw new TenonError('unavailable', 'Commands and decisions need Valkey, which cannot be reached.');
}

/**
 * Tells a repeat of a message that starts no run. A mark holds the ids of the approvals that the message decides,
 * so that a retry can finish deciding those, and never allows the next call.
 */
@Injectable()
export class Repeats {
  constructor(private readonly jobs: Jobs) {}

  async find(thread: Thread, key: string): Promise<string[] | undefined> {
    return (await this.jobs.redis.get(placeOf(thread, key)).catch(unreachable))?.split(' ');
  }

  /** The first mark stands, and a later one gets its ids. */
  async mark(thread: Thread, key: string, approvals: string[]): Promise<string[] | undefined> {
    const earlier = await this.jobs.redis
      .set(placeOf(thread, key), approvals.join(' '), 'EX', rememberedSeconds, 'NX', 'GET')
      .catch(unreachable);
    return earlier?.split(' ');
  }

  async forget(thread: Thread, key: string): Promise<void> {
    await this.jobs.redis.del(placeOf(thread, key)).catch(unreachable);
  }
}
