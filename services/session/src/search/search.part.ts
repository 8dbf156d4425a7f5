import type { SessionPart } from '../features/features.ts';
import { SearchController } from './search.controller.ts';
import { SearchStore } from './search.store.ts';

export const searchPart: SessionPart = { controllers: [SearchController], providers: [SearchStore] };
