export * from './endpoint.ts';
export * from './proxy.ts';
export * from './servers.ts';
