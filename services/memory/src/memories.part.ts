import type { Part } from '@tenon/runtime';

export const memoriesPart: Part = {};
