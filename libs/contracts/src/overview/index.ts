export * from './activity.ts';
export * from './platform-health.ts';
