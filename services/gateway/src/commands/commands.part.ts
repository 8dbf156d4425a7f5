import type { Part } from '@tenon/runtime';
import { CommandsController } from './commands.controller.ts';

export const commandsPart: Part = { controllers: [CommandsController] };
