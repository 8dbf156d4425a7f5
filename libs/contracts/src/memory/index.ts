export * from './lessons.ts';
export * from './memories.ts';
export * from './recall.ts';
export * from './settings.ts';
