export * from './limits.ts';
export * from './offers.ts';
export * from './tokens.ts';
export * from './usage.ts';
