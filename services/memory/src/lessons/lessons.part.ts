import type { Part } from '@tenon/runtime';
import { LearningController } from './learning.controller.ts';
import { LessonsController } from './lessons.controller.ts';
import { LessonsStore } from './lessons.store.ts';

export const lessonsPart: Part = {
  controllers: [LearningController, LessonsController],
  providers: [LessonsStore],
};
