import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { createServer, isIPv6 } from 'node:net';
import { join } from 'node:path';
import { Bus, openWire } from '@tenon/bus';
import { messageOf, ping, type ServiceName } from '@tenon/contracts';
import { Environment, GatewayAddress, packageRoot, SetupError, type Variables } from '@tenon/runtime';
import { Supervisor } from '@tenon/servers';
import { homeFolder, urlFile } from '../home.ts';
import { readFirstProvider, setUpDefaultTenant } from './default-tenant.ts';
import { smallYoungHeap } from './heap.ts';
import { type PlaneVariables, prepareInfrastructure } from './infrastructure.ts';
import { serveHere } from './serve.ts';
import { serviceNames, services } from './services.ts';
import { Shutdown } from './shutdown.ts';
import { consoleLink, welcome } from './welcome.ts';

export async function up({ split }: { split?: boolean }): Promise<void> {
  const { TENON_HOST: host, TENON_PORT: port } = new Environment(process.env).read(GatewayAddress);
  const provider = readFirstProvider(process.env);
  const reachableAt = ['0.0.0.0', '::'].includes(host) ? '127.0.0.1' : host;
  const url = `http://${isIPv6(reachableAt) ? `[${reachableAt}]` : reachableAt}:${port}`;
  const supervisor = new Supervisor(homeFolder());
  await supervisor.takeOver();
  // Clients send the home's keys to this address, whoever listens there. A killed launcher leaves it behind.
  const forgetUrl = (): Promise<void> => rm(urlFile(supervisor.home), { force: true });
  await forgetUrl();

  const shutdown = new Shutdown();
  shutdown.add(() => supervisor.stop());
  try {
    await checkPortIsFree(host, port);
    const variables = await prepareInfrastructure(supervisor, process.env, new URL(url).host);
    await (split ? startApart(supervisor, variables) : startTogether(shutdown, variables));
    await supervisor.untilReady(
      'gateway',
      async () => (await fetch(`${url}/readyz`)).ok || Promise.reject(new Error('not ready')),
    );
    const hasModel = await setUpDefaultTenant(supervisor.home, url, variables.control, provider);
    writeFileSync(urlFile(supervisor.home), `${url}\n`);
    shutdown.add(forgetUrl);
    const link = await consoleLink(url, variables.control.TENON_ADMIN_KEY ?? '');
    console.log(welcome(supervisor.home, url, hasModel, link));
  } catch (error) {
    await shutdown.run();
    throw error;
  }
}

async function checkPortIsFree(host: string, port: number): Promise<void> {
  const server = createServer().listen(port, host);
  await once(server, 'listening').catch((error: unknown) => {
    throw new SetupError(
      `Cannot listen on ${host}:${port} (${messageOf(error)}). Set TENON_PORT or TENON_HOST.`,
    );
  });
  await once(server.close(), 'close');
}

async function startTogether(shutdown: Shutdown, variables: PlaneVariables): Promise<void> {
  const wanted = serviceNames.map((name): [ServiceName, Variables] => [
    name,
    variables[services[name].plane],
  ]);
  await serveHere(shutdown, 'tenon', wanted);
}

async function startApart(supervisor: Supervisor, variables: PlaneVariables): Promise<void> {
  const start = (name: ServiceName): void => {
    const args = [smallYoungHeap, join(packageRoot, 'bin/tenon.js'), 'serve', name];
    supervisor.start({
      name,
      command: process.execPath,
      args,
      env: { ...variables[services[name].plane], ...opsPortOf(name) },
      isService: true,
    });
  };
  const behindGateway = serviceNames.filter((name) => name !== 'gateway');
  behindGateway.forEach(start);
  const wire = await openWire(new Environment(variables.control));
  const bus = new Bus(wire);
  for (const name of behindGateway) {
    await supervisor.untilReady(name, () =>
      bus.call(ping(name), null, services[name].plane === 'tenant' ? { plane: 'pool' } : {}),
    );
  }
  bus.close();
  await wire.close();
  start('gateway');
}

/** Each process takes the next port. */
function opsPortOf(name: ServiceName): Variables {
  const { TENON_OPS_HOST, TENON_OPS_PORT: first } = process.env;
  return { TENON_OPS_HOST, TENON_OPS_PORT: first && String(Number(first) + serviceNames.indexOf(name)) };
}
