export * from './join.ts';
