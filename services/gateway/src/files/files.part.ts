import type { Part } from '@tenon/runtime';
import { ConsoleFiles } from '../console/console-files.ts';
import { FilesController } from './files.controller.ts';

export const filesPart: Part = { controllers: [FilesController], providers: [ConsoleFiles] };
