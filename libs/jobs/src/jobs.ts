import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import type { Job } from '@tenon/contracts';
import { Environment, log } from '@tenon/runtime';
import { type JobsOptions, Queue, Worker } from 'bullmq';
import { BullMQOtel } from 'bullmq-otel';
import { Redis, type RedisOptions } from 'ioredis';
import { z } from 'zod';

const JobVariables = z.object({
  TENON_REDIS_URL: z.string().regex(/^rediss?:\/\//, 'Expected redis://host:port or rediss://host:port'),
});

/** Wake-ups through BullMQ. Whoever enqueues one also sweeps Postgres, so losing Valkey only delays work. */
@Injectable()
export class Jobs implements OnModuleDestroy {
  /** Its commands fail at once while Valkey is down, so that no request waits for it. */
  readonly redis: Redis;
  private readonly url: string;
  private readonly connections: Redis[] = [];
  private readonly queues = new Map<string, Queue>();
  private readonly workers: Worker[] = [];
  private readonly shared = { prefix: 'tenon', telemetry: new BullMQOtel({ tracerName: 'tenon' }) };

  constructor(environment: Environment) {
    this.url = environment.read(JobVariables).TENON_REDIS_URL;
    // Dropping a silent connection spares the later commands the wait for a Valkey that is frozen.
    this.redis = this.connect({ enableOfflineQueue: false, commandTimeout: 2000, socketTimeout: 2000 });
    this.redis.on('ready', () => void this.checkEviction());
  }

  /** Never fails and never waits: the sweep covers a wake-up that is lost. */
  wake<Data>(job: Job<Data>, data: Data, options?: JobsOptions): void {
    if (this.redis.status !== 'ready') return;
    this.queue(job.queue)
      .add(job.queue, data, { removeOnComplete: true, removeOnFail: true, ...options })
      .catch((err: unknown) => log.warn({ err, queue: job.queue }, 'could not enqueue a wake-up'));
  }

  /** A killed worker's job runs again, so the handler must be idempotent. */
  work<Data>(job: Job<Data>, concurrency: number, handler: (data: Data) => Promise<unknown>): void {
    const connection = this.connect({ maxRetriesPerRequest: null });
    const worker = new Worker<Data>(job.queue, async ({ data }) => void (await handler(data)), {
      ...this.shared,
      connection,
      concurrency,
      runRetryDelay: 500,
    });
    worker.on('error', (err) => log.debug({ err }, 'job worker error'));
    worker.on('failed', (_, err) => log.warn({ err, queue: job.queue }, 'a job failed'));
    this.workers.push(worker);
  }

  async onModuleDestroy(): Promise<void> {
    const valkeyIsUp = this.redis.status === 'ready';
    await Promise.all(this.workers.map((worker) => worker.close(!valkeyIsUp)));
    for (const connection of this.connections) connection.disconnect();
  }

  private queue(name: string): Queue {
    const known = this.queues.get(name);
    if (known) return known;
    const queue = new Queue(name, {
      ...this.shared,
      connection: this.redis,
      streams: { events: { maxLen: 100 } },
    });
    queue.on('error', (err) => log.debug({ err }, 'job queue error'));
    this.queues.set(name, queue);
    return queue;
  }

  private connect(options: RedisOptions): Redis {
    const connection = new Redis(this.url, { retryStrategy: () => 250, ...options });
    let reported = false;
    connection.on('ready', () => (reported = false));
    connection.on('error', (err) => {
      if (!reported) log.warn({ cause: err.message }, 'Valkey is not available');
      reported = true;
    });
    this.connections.push(connection);
    return connection;
  }

  private async checkEviction(): Promise<void> {
    const info = await this.redis.info('memory').catch(() => '');
    const policy = /maxmemory_policy:(\S+)/.exec(info)?.[1];
    if (!policy || policy === 'noeviction') return;
    log.error(`Valkey's maxmemory-policy is ${policy}. Set it to noeviction: evicted queue keys delay work.`);
  }
}
