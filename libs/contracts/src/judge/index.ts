export * from './board.ts';
export * from './context.ts';
export * from './decisions.ts';
export * from './questions.ts';
export * from './settings.ts';
export * from './safety.ts';
export * from './steering.ts';
export * from './tools.ts';
