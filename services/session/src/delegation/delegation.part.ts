import type { SessionPart } from '../features/features.ts';
import { TaskCopies } from '../tasks/task-copies.ts';
import { TaskWorker } from '../tasks/task-worker.ts';
import { TasksController } from '../tasks/tasks.controller.ts';
import { Verifier } from '../tasks/verifier.ts';
import { WorkersStore } from '../tasks/workers.store.ts';
import { Casting } from './children/casting.ts';
import { ChildPatches } from './children/child-patches.ts';
import { ChildrenStore } from './children/children.store.ts';
import { Delegation } from './children/delegation.ts';
import { FrameController } from './frame/frame.controller.ts';
import { TaskFrame } from './frame/task-frame.ts';
import { GoalMode } from './goal/goal-mode.ts';

export const delegationPart: SessionPart = {
  controllers: [FrameController, TasksController],
  providers: [Casting, ChildPatches, ChildrenStore, TaskCopies, Verifier, WorkersStore],
  features: [TaskWorker, Delegation, TaskFrame, GoalMode],
};
