export * from './oidc.ts';
export * from './origins.ts';
export * from './run-context.ts';
export * from './sign-in.ts';
export * from './user-tokens.ts';
