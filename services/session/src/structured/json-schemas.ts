import { Injectable } from '@nestjs/common';
import { messageOf, TenonError } from '@tenon/contracts';
import { KeyedQueue, Threads } from '@tenon/runtime';
import type { SchemaTask, SchemaVerdict } from './json-schema.worker.ts';

/**
 * A schema is a tenant's program, and one pattern can take for ever. So it runs in a thread, under limits
 * of time and memory, and each tenant has one thread at a time: slow schemas hold up only their author.
 */
@Injectable()
export class JsonSchemas {
  private readonly queue = new KeyedQueue();
  private readonly threads = new Threads<SchemaTask, SchemaVerdict>('json-schema', {
    threads: 4,
    heapMb: 256,
  });

  async assertUsable(tenant: string, schema: object, field: string): Promise<void> {
    const verdict = await this.run(tenant, { schema: JSON.stringify(schema) });
    if ('unusable' in verdict)
      throw new TenonError(
        'invalid_request',
        `${field}: this JSON Schema cannot be used: ${verdict.unusable}.`,
      );
  }

  /** Why the value does not fit. Empty if it does. */
  async faults(tenant: string, schema: object, value: unknown, name: string): Promise<string[]> {
    const verdict = await this.run(tenant, {
      schema: JSON.stringify(schema),
      value: JSON.stringify(value),
      name,
    });
    if ('faults' in verdict) return verdict.faults;
    throw new TenonError('invalid_output', `The JSON Schema could not be applied: ${verdict.unusable}.`);
  }

  private run(tenant: string, task: SchemaTask): Promise<SchemaVerdict> {
    return this.queue.run(tenant, () =>
      this.threads.run(task).catch((error: unknown) => ({ unusable: messageOf(error) })),
    );
  }
}
