export * from './digest.ts';
export * from './environment.ts';
export * from './log.ts';
export * from './package-root.ts';
export * from './service.ts';
export * from './telemetry.ts';
export * from './timers.ts';
export * from './part.ts';
