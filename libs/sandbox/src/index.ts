export type { Mount } from './backend.ts';
export type * from './command.ts';
export * from './folders.ts';
export * from './sandbox.ts';
export { commandUser, megabyte } from './settings.ts';
