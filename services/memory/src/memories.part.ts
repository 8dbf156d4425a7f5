import { Jobs } from '@tenon/jobs';
import type { Part } from '@tenon/runtime';
import { Archive } from './conversation/archive.ts';
import { ConversationController } from './conversation/conversation.controller.ts';
import { ConversationStore } from './conversation/conversation.store.ts';
import { Expiry } from './conversation/expiry.ts';
import { FastModel } from './conversation/fast-model.ts';
import { Backlog } from './embeddings/backlog.ts';
import { Embedder } from './embeddings/embedder.ts';
import { EmbeddingsStore } from './embeddings/embeddings.store.ts';
import { SketchCache } from './embeddings/sketch-cache.ts';
import { StatusController } from './embeddings/status.controller.ts';
import { VectorSearch } from './embeddings/vector-search.ts';
import { Distiller } from './graph/distiller.ts';
import { GraphStore } from './graph/graph.store.ts';
import { DocumentsController } from './memories/documents.controller.ts';
import { MemoriesController } from './memories/memories.controller.ts';
import { MemoriesService } from './memories/memories.service.ts';
import { MemoriesStore } from './memories/memories.store.ts';
import { PostingsCache } from './search/postings-cache.ts';
import { SearchController } from './search/search.controller.ts';
import { SearchService } from './search/search.service.ts';
import { SearchStore } from './search/search.store.ts';

export const memoriesPart: Part = {
  controllers: [
    ConversationController,
    DocumentsController,
    MemoriesController,
    SearchController,
    StatusController,
  ],
  providers: [
    Archive,
    Backlog,
    ConversationStore,
    Distiller,
    Embedder,
    EmbeddingsStore,
    Expiry,
    FastModel,
    GraphStore,
    Jobs,
    MemoriesService,
    MemoriesStore,
    PostingsCache,
    SearchService,
    SearchStore,
    SketchCache,
    VectorSearch,
  ],
};
