import type { ConsolePage } from '../shell/page.ts';

export const adminPages: ConsolePage[] = [];
