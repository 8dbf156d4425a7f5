export * from './fit-image.ts';
