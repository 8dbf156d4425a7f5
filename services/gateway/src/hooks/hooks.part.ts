import type { Part } from '@tenon/runtime';

export const hooksPart: Part = {};
