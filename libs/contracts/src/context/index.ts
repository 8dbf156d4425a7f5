export * from './compaction.ts';
export * from './prompt-file.ts';
export * from '../features.ts';
