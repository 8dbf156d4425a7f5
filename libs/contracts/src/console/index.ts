export * from './links.ts';
export * from './session-search.ts';
