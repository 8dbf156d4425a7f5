import type { SessionPart } from '../features/features.ts';
import { Casting } from './children/casting.ts';
import { ChildPatches } from './children/child-patches.ts';
import { ChildrenStore } from './children/children.store.ts';
import { Delegation } from './children/delegation.ts';
import { FrameController } from './frame/frame.controller.ts';
import { TaskFrame } from './frame/task-frame.ts';
import { GoalMode } from './goal/goal-mode.ts';

export const delegationPart: SessionPart = {
  controllers: [FrameController],
  providers: [Casting, ChildPatches, ChildrenStore],
  features: [Delegation, TaskFrame, GoalMode],
};
