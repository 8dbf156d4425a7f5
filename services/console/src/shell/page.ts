import type { Role } from '@tenon/contracts';
import type { LucideIcon } from 'lucide-react';
import type { ComponentType } from 'react';
import type { Phrase } from '../language/translations.ts';

export const sections = {
  work: null,
  build: ['Build', '构建', '構築', '구성'],
  automate: ['Automate', '自动化', '自動化', '자동화'],
  govern: ['Govern', '治理', '管理', '관리'],
  platform: ['Platform', '平台', 'プラットフォーム', '플랫폼'],
} as const satisfies Record<string, Phrase | null>;

export interface ConsolePage {
  /** The page gets every address below this one too. */
  path: string;
  title: Phrase;
  icon: LucideIcon;
  /** Without one, the page is not in the navigation. */
  section?: keyof typeof sections;
  roles: readonly Role[];
  /** Drawn beside the title in the navigation. */
  Badge?: ComponentType;
  load: () => Promise<{ default: ComponentType }>;
}
