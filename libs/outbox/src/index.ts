export * from './append.ts';
export * from './outbox.store.ts';
