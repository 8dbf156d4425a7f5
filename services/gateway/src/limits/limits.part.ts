import { joinParts, type Part } from '@tenon/runtime';
import { lifecyclePart } from '../lifecycle/lifecycle.part.ts';
import { RateLimiter } from './rate-limiter.ts';
import { UsageController } from './usage.controller.ts';

export const limitsPart: Part = joinParts([
  { controllers: [UsageController], providers: [RateLimiter] },
  lifecyclePart,
]);
