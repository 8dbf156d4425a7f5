import type { SessionPart } from '../features/features.ts';
import { ActivityController } from './activity.controller.ts';
import { ActivityStore } from './activity.store.ts';

export const activityPart: SessionPart = { controllers: [ActivityController], providers: [ActivityStore] };
