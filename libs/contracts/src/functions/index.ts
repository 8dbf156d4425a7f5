export * from './function-tools.ts';
export * from './events.ts';
