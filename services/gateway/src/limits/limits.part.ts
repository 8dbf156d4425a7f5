import type { Part } from '@tenon/runtime';

export const limitsPart: Part = {};
