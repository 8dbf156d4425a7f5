import type { SessionPart } from '../features/features.ts';
import { WebTools } from './web-tools.ts';

export const webPart: SessionPart = { features: [WebTools] };
