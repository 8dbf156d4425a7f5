import type { SessionPart } from '../features/features.ts';
import { Recall } from './recall.ts';
import { TurnIndexer } from './turn-indexer.ts';
import { UnindexedRunsStore } from './unindexed-runs.store.ts';

export const memoryPart: SessionPart = { providers: [TurnIndexer, UnindexedRunsStore], features: [Recall] };
