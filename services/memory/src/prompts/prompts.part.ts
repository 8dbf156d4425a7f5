import type { Part } from '@tenon/runtime';
import { PromptsController } from './prompts.controller.ts';
import { PromptsStore } from './prompts.store.ts';

export const promptsPart: Part = { controllers: [PromptsController], providers: [PromptsStore] };
