import type { SessionPart } from '../features/features.ts';
import { RevisionsController } from './revisions.controller.ts';
import { RevisionsStore } from './revisions.store.ts';

export const revisionsPart: SessionPart = { controllers: [RevisionsController], providers: [RevisionsStore] };
