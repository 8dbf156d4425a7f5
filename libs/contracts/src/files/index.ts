export * from './files.ts';
export * from './transfer.ts';
