export * from './archives.ts';
export * from './chargeback.ts';
export * from './master-key.ts';
export * from './output-schema.ts';
export * from './retention.ts';
export * from './revisions.ts';
export * from './workspace-entries.ts';
