import { Controller } from '@nestjs/common';
import { type CallContext, Handle } from '@tenon/bus';
import { callModel, type ModelAnswer, type ModelChunk, type ModelRequest } from '@tenon/contracts';
import { CallsService } from './calls.service.ts';
import { ChunkBatch } from './chunk-batch.ts';

@Controller()
export class CallsController {
  constructor(private readonly calls: CallsService) {}

  @Handle(callModel)
  call(request: ModelRequest, { signal, emit }: CallContext<ModelChunk[]>): Promise<ModelAnswer> {
    const batch = new ChunkBatch(emit);
    return this.calls.call(request, signal, (chunk) => batch.add(chunk));
  }
}
