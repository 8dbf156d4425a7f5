import { functionTools } from '@tenon/contracts';
import { documentController } from '@tenon/tenancy';
import type { SessionPart } from '../features/features.ts';
import { BackendCalls } from './backend-calls.ts';
import { ClientCallsStore } from './client-calls.store.ts';
import { ClientCalls } from './client-calls.ts';
import { FunctionTools } from './function-tools.ts';
import { FunctionsController } from './functions.controller.ts';

export const functionsPart: SessionPart = {
  controllers: [documentController(functionTools, { put: false }), FunctionsController],
  providers: [BackendCalls, ClientCalls, ClientCallsStore],
  features: [FunctionTools],
};
