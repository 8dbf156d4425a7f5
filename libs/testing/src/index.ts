export * from './api.ts';
export * from './gate.ts';
export * from './json.ts';
export * from './launched.ts';
export * from './test-database.ts';
export * from './test-tenon.ts';
export * from './provider/script.ts';
export * from './provider/scripted-provider.ts';
