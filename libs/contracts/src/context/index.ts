export * from './compaction.ts';
export * from './prompt-file.ts';
export * from '../features.ts';
export * from './guidance.ts';
export * from './prompts.ts';
export * from './report.ts';
export * from './skills.ts';
