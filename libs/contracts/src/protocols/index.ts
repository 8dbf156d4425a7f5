export * from './agent-protocols.ts';
export * from './pomeloclaw.ts';
