import type { SessionPart } from '../../features/features.ts';
import { Admission } from './admission.ts';
import { CacheWarming } from './cache-warming.ts';
import { Disclosure } from './disclosure.ts';
import { Forgetting } from './forgetting.ts';
import { Fullness } from './fullness.ts';
import { Notify } from './notify.ts';
import { Recall } from './recall.ts';
import { VerbatimCompaction } from './verbatim-compaction.ts';

/** These change what compaction will measure, so they come before it. */
export const thriftPart: SessionPart = {
  providers: [Fullness, VerbatimCompaction],
  features: [Recall, Disclosure, Forgetting, Notify],
};

/** These take a result, and a run's last request, as the other features have left them. */
export const lateThriftPart: SessionPart = { features: [Admission, CacheWarming] };
