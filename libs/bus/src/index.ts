export * from './bus-server.ts';
export * from './bus.ts';
export * from './credentials.ts';
export * from './handle.ts';
export * from './membership.ts';
export type { CallOptions } from './outgoing-calls.ts';
export * from './start.ts';
