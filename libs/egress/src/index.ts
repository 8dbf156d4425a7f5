export * from './egress.ts';
export * from './policy.ts';
export * from './read-body.ts';
