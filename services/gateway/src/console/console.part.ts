import type { Part } from '@tenon/runtime';
import { PlatformKey } from '../access/platform-key.ts';
import { ConsoleFiles } from './console-files.ts';
import { LinksController } from './links.controller.ts';

export const consolePart: Part = { controllers: [LinksController], providers: [ConsoleFiles, PlatformKey] };
