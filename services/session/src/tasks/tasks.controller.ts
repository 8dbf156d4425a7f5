import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import { findTaskSource, type InputOf, measureWorker, ownerOf, type Reply, scopeOf } from '@tenon/contracts';
import { FilesStore } from '../files/files.store.ts';
import { TaskCopies } from './task-copies.ts';
import { WorkersStore } from './workers.store.ts';

@Controller()
export class TasksController {
  constructor(
    private readonly copies: TaskCopies,
    private readonly files: FilesStore,
    private readonly workers: WorkersStore,
  ) {}

  @Handle(findTaskSource)
  async find({ caller, source }: InputOf<typeof findTaskSource>): Promise<void> {
    if ('file_id' in source) await this.files.get(scopeOf(caller), source.file_id);
    if ('workspace' in source) await this.copies.original(caller.tenant, ownerOf(caller), source.workspace);
  }

  @Handle(measureWorker)
  measure({ caller, session_id }: InputOf<typeof measureWorker>): Reply<typeof measureWorker> {
    return this.workers.measure(scopeOf(caller), session_id);
  }
}
