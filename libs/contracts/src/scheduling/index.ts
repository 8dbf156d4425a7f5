export * from './deliveries.ts';
export * from './hooks.ts';
export * from './launches.ts';
export * from './schedule-tools.ts';
export * from './schedules.ts';
export * from './time.ts';
export * from './workflows.ts';
