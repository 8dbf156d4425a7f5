import type { SessionPart } from '../features/features.ts';
import { DecisionsController } from './decisions.controller.ts';
import { DecisionsStore } from './decisions.store.ts';
import { Inquirer } from './inquirer.ts';
import { Judge } from './judge.ts';

export const judgePart: SessionPart = {
  controllers: [DecisionsController],
  providers: [DecisionsStore, Inquirer, Judge],
};
