import type { SessionPart } from '../features/features.ts';
import { EndUsers } from './end-users.ts';

export const endUsersPart: SessionPart = { features: [EndUsers] };
