import type { Part } from '@tenon/runtime';
import { InletController } from './inlet.controller.ts';

export const hooksPart: Part = { controllers: [InletController] };
