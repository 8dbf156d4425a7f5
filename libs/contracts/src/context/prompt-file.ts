import { z } from 'zod';

export const PromptFileName = z.enum(['AGENTS.md', 'TOOLS.md', 'SOUL.md', 'HEARTBEAT.md', 'MEMORY.md']);
export type PromptFileName = z.infer<typeof PromptFileName>;

/** The text of each file that applies to a session. */
export const PromptFiles = z.partialRecord(PromptFileName, z.string());
export type PromptFiles = z.infer<typeof PromptFiles>;
