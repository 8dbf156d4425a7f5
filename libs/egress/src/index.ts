export * from './egress.ts';
export * from './failures.ts';
export * from './policy.ts';
export * from './read-body.ts';
