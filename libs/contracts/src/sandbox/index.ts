export * from './files.ts';
export * from './grants.ts';
export * from './redactor.ts';
export * from './rewind.ts';
