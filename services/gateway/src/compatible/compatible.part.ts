import type { Part } from '@tenon/runtime';
import { AgentAnswers } from './agents/agent-answers.ts';
import { AgentRequestsStore } from './agents/agent-requests.store.ts';
import { AgentSessions } from './agents/agent-sessions.ts';
import { CompatibleController } from './compatible.controller.ts';
import { ModelsController } from './models.controller.ts';
import { RoutedAnswers } from './routed-answers.ts';

export const compatiblePart: Part = {
  controllers: [CompatibleController, ModelsController],
  providers: [AgentAnswers, AgentRequestsStore, AgentSessions, RoutedAnswers],
};
