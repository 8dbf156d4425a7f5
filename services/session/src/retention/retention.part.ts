import type { SessionPart } from '../features/features.ts';
import { RetentionStore } from './retention.store.ts';
import { Retention } from './retention.ts';

export const retentionPart: SessionPart = { providers: [Retention, RetentionStore] };
