import { Controller } from '@nestjs/common';
import { type CallContext, Handle } from '@tenon/bus';
import {
  callModel,
  type EmbeddingRequest,
  type Embeddings,
  embedTexts,
  type ModelAnswer,
  type ModelChunk,
  type ModelRequest,
  type RelayChunk,
  relayModel,
} from '@tenon/contracts';
import { ChatService } from './chat.service.ts';
import { ChunkBatch } from './chunk-batch.ts';
import { EmbeddingsService } from './embeddings.service.ts';
import { quietOutlet, relayOutlet, resettableOutlet } from './outlets.ts';

@Controller()
export class CallsController {
  constructor(
    private readonly chat: ChatService,
    private readonly embeddings: EmbeddingsService,
  ) {}

  @Handle(callModel)
  async call(request: ModelRequest, { signal, emit }: CallContext<ModelChunk[]>): Promise<ModelAnswer> {
    using batch = new ChunkBatch(emit);
    return await this.chat.call(request, signal, request.quiet ? quietOutlet : resettableOutlet(batch));
  }

  @Handle(relayModel)
  async relay(request: ModelRequest, { signal, emit }: CallContext<RelayChunk[]>): Promise<ModelAnswer> {
    using batch = new ChunkBatch(emit);
    return await this.chat.call(request, signal, request.quiet ? quietOutlet : relayOutlet(batch));
  }

  @Handle(embedTexts)
  embed(request: EmbeddingRequest, { signal }: CallContext): Promise<Embeddings> {
    return this.embeddings.embed(request, signal);
  }
}
