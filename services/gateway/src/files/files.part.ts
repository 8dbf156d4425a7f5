import type { Part } from '@tenon/runtime';

export const filesPart: Part = {};
