import type { Part } from '@tenon/runtime';
import { FilesController } from './files.controller.ts';

export const filesPart: Part = { controllers: [FilesController] };
