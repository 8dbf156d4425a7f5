import { joinParts, type Part } from '@tenon/runtime';
import { consolePart } from '../console/console.part.ts';
import { FilesController } from './files.controller.ts';

export const filesPart: Part = joinParts([consolePart, { controllers: [FilesController] }]);
