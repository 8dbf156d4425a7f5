import type { Part } from '@tenon/runtime';

export const compatiblePart: Part = {};
