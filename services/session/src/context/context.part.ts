import type { SessionPart } from '../features/features.ts';
import { Compaction } from './compaction/compaction.ts';
import { Compactor } from './compaction/compactor.ts';
import { ContextController } from './context.controller.ts';
import { ContextStore } from './context.store.ts';
import { GuidanceCache } from './guidance.ts';
import { PromptFilesFeature } from './prompts/prompt-files.ts';
import { GitSkills } from './skills/git-skills.ts';
import { SkillTools } from './skills/skill-tools.ts';
import { SkillsController } from './skills/skills.controller.ts';
import { Windows } from './windows.ts';

export const contextPart: SessionPart = {
  controllers: [ContextController, SkillsController],
  providers: [Compactor, ContextStore, GitSkills, GuidanceCache, Windows],
  // Compaction measures what the others have added, so it comes last.
  features: [SkillTools, PromptFilesFeature, Compaction],
};
