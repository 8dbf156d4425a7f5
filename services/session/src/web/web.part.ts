import type { SessionPart } from '../features/features.ts';

export const webPart: SessionPart = {};
