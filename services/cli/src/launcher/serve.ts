import { joinPlane } from '@tenon/bus';
import type { ServiceName } from '@tenon/contracts';
import { Environment, log, type RunningService, startTelemetry, type Variables } from '@tenon/runtime';
import { limitHeapGrowth } from './heap.ts';
import { OpsPort } from './ops-port.ts';
import { services } from './services.ts';
import { Shutdown } from './shutdown.ts';

export async function serve(name: ServiceName): Promise<void> {
  const shutdown = new Shutdown();
  const joined = process.env.TENON_JOIN_URL ? await join(shutdown) : {};
  await serveHere(shutdown, `tenon-${name}`, [[name, { ...process.env, ...joined }]]);
  log.info(`${name} is serving`);
}

async function join(shutdown: Shutdown): Promise<Variables> {
  const { variables, replaced, leave } = await joinPlane(new Environment(process.env));
  shutdown.add(leave);
  void replaced.then(async () => {
    log.warn('the tenant was deleted and made again, so this process ends');
    await shutdown.run();
    process.exit(1);
  });
  return variables;
}

/** Starts services in this process, in order, each with its own variables. */
export async function serveHere(
  shutdown: Shutdown,
  processName: string,
  wanted: [ServiceName, Variables][],
): Promise<void> {
  limitHeapGrowth(wanted.length);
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
