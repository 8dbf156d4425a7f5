export * from './extract-text.ts';
