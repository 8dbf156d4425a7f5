export * from './approvals.ts';
export * from './rules.ts';
