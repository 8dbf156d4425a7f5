import type { Part } from '@tenon/runtime';
import { RateLimiter } from './rate-limiter.ts';
import { UsageController } from './usage.controller.ts';

export const limitsPart: Part = { controllers: [UsageController], providers: [RateLimiter] };
