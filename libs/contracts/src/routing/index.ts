export * from './limits.ts';
export * from './tokens.ts';
