import type { SessionPart } from '../../features/features.ts';
import { ChildRouting } from './child-routing.ts';
import { Completion } from './completion.ts';
import { Continuation } from './continuation.ts';
import { Interjection } from './interjection.ts';
import { Monitor } from './monitor.ts';
import { OutputRules } from './output-rules.ts';
import { Preflight } from './preflight.ts';

export const steeringPart: SessionPart = {
  providers: [ChildRouting],
  features: [Preflight, Interjection, Monitor, OutputRules, Continuation, Completion],
};
