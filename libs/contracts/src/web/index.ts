export * from './web.ts';
