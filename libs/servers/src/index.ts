export * from './brokers.ts';
export * from './free-port.ts';
export * from './home-keys.ts';
export * from './postgres.ts';
export * from './programs.ts';
export * from './supervisor.ts';
