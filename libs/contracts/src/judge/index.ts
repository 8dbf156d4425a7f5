export * from './decisions.ts';
export * from './questions.ts';
export * from './settings.ts';
