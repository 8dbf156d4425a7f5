import { type DynamicModule, type LoggerService, Module, type Type } from '@nestjs/common';
import { Environment } from './environment.ts';
import { log } from './log.ts';

export interface RunningService {
  /** The state of its connection to NATS. `closed` is for good. */
  bus: { readonly connected: boolean; readonly closed: boolean };
  close(): Promise<void>;
}

export type StartService = (environment: Environment) => Promise<RunningService>;

@Module({})
class RootModule {}

/** A service's module, with its environment and other ready-made objects injectable everywhere. */
export function rootModule(service: Type, environment: Environment, ...instances: object[]): DynamicModule {
  const providers = [environment, ...instances].map((useValue) => ({
    provide: useValue.constructor,
    useValue,
  }));
  return { module: RootModule, global: true, imports: [service], providers, exports: providers };
}

/** Nest's start-up chatter is debug output. Its errors are thrown too, and reported by whoever catches them. */
const logger: LoggerService = {
  log: (message: string) => log.debug(message),
  warn: (message: string) => log.warn(message),
  error: (err: unknown) => log.debug({ err }),
};

export const nestOptions = { logger, abortOnError: false } as const;
