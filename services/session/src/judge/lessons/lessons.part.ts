import type { SessionPart } from '../../features/features.ts';
import { Learning } from './learning.ts';
import { LessonRecall } from './lesson-recall.ts';

export const lessonsPart: SessionPart = { features: [Learning, LessonRecall] };
