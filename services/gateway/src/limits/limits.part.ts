import type { Part } from '@tenon/runtime';
import { RateLimiter } from './rate-limiter.ts';

export const limitsPart: Part = { providers: [RateLimiter] };
