export * from './egress.ts';
export * from './policy.ts';
