import type { ServiceName } from '@tenon/contracts';
import { Environment, log, type RunningService, startTelemetry, type Variables } from '@tenon/runtime';
import { OpsPort } from './ops-port.ts';
import { services } from './services.ts';
import { Shutdown } from './shutdown.ts';

export async function serve(name: ServiceName): Promise<void> {
  await serveHere(new Shutdown(), `tenon-${name}`, [[name, process.env]]);
  log.info(`${name} is serving`);
}

/** Starts services in this process, in order, each with its own variables. */
export async function serveHere(
  shutdown: Shutdown,
  processName: string,
  wanted: [ServiceName, Variables][],
): Promise<void> {
  const ops = await OpsPort.open(new Environment(process.env));
  shutdown.add(await startTelemetry(processName, { scraped: ops !== undefined }));
  const running: RunningService[] = [];
  for (const [name, variables] of wanted) {
    const service = await (await services[name].load()).start(new Environment(variables));
    shutdown.add(() => service.close());
    running.push(service);
  }
  if (!ops) return;
  ops.serving = running;
  shutdown.add(async () => (ops.serving = undefined));
}
