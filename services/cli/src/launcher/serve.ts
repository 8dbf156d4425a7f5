import type { ServiceName } from '@tenon/contracts';
import { Environment, log, startTelemetry } from '@tenon/runtime';
import { services } from './services.ts';
import { Shutdown } from './shutdown.ts';

export async function serve(name: ServiceName): Promise<void> {
  const shutdown = new Shutdown();
  shutdown.add(await startTelemetry(`tenon-${name}`));
  const { start } = await services[name].load();
  const service = await start(new Environment(process.env));
  shutdown.add(() => service.close());
  log.info(`${name} is serving`);
}
