import { Injectable } from '@nestjs/common';
import { addUsage, type measureWorker, noUsage, type Reply, type Scope, type Usage } from '@tenon/contracts';
import { Database } from '@tenon/database';

@Injectable()
export class WorkersStore {
  constructor(private readonly database: Database) {}

  measure(scope: Scope, session_id: string): Reply<typeof measureWorker> {
    return this.database.transaction(scope, async (tx) => {
      const runs = await tx.run.findMany({ where: { session_id }, select: { usage: true } });
      return {
        iterations: await tx.event.count({ where: { session_id, type: 'message.assistant' } }),
        usage: runs.reduce((sum, { usage }) => addUsage(sum, usage as Usage), noUsage),
      };
    });
  }
}
