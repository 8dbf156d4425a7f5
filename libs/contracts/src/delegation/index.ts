export * from './children.ts';
export * from './frame.ts';
export * from './goal.ts';
export * from './patches.ts';
export * from './routes.ts';
