export * from './copies.ts';
export * from './projects.ts';
export * from './tasks.ts';
export * from './worker.ts';
