import type { Part } from '@tenon/runtime';

export const mcpPart: Part = {};
