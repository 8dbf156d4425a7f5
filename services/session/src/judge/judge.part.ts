import type { SessionPart } from '../features/features.ts';
import { Board } from './board.ts';
import { DecisionsController } from './decisions.controller.ts';
import { DecisionsStore } from './decisions.store.ts';
import { Inquirer } from './inquirer.ts';
import { Judge } from './judge.ts';
import { Injection } from './safety/injection.ts';
import { Review } from './safety/review.ts';
import { JudgeItems } from './tools/judge-items.ts';
import { Locate } from './tools/locate.ts';

export const judgePart: SessionPart = {
  controllers: [DecisionsController],
  providers: [DecisionsStore, Inquirer, Judge, Review],
  features: [Board, Injection, JudgeItems, Locate],
};
