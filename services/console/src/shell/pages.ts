import { adminPages } from '../admin/pages.ts';
import type { ConsolePage } from './page.ts';

export const pages: ConsolePage[] = [...adminPages];
