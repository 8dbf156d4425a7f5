import type { Part } from '@tenon/runtime';
import { Archives } from './archives.ts';
import { SkillsController } from './skills.controller.ts';
import { SkillsStore } from './skills.store.ts';

export const skillsPart: Part = { controllers: [SkillsController], providers: [Archives, SkillsStore] };
