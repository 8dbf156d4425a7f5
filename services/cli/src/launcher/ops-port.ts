import { once } from 'node:events';
import { createServer } from 'node:http';
import { metrics } from '@opentelemetry/api';
import { messageOf } from '@tenon/contracts';
import { type Environment, gauge, type RunningService, SetupError } from '@tenon/runtime';
import { z } from 'zod';

const OpsVariables = z.object({
  TENON_OPS_HOST: z.string().default('127.0.0.1'),
  TENON_OPS_PORT: z.coerce.number().int().min(1).max(65_535).optional(),
});

/** Probes and metrics of one process, on a port that no ingress exposes. */
export class OpsPort {
  /** Undefined until all have started, and again once they are told to stop. */
  serving?: RunningService[];

  /** Opens the port if one is set. Call it before any service is loaded. */
  static async open(environment: Environment): Promise<OpsPort | undefined> {
    const { TENON_OPS_HOST: host, TENON_OPS_PORT: port } = environment.read(OpsVariables);
    if (!port) return undefined;
    const { PrometheusExporter } = await import('@opentelemetry/exporter-prometheus');
    const { MeterProvider } = await import('@opentelemetry/sdk-metrics');
    const exporter = new PrometheusExporter({
      preventServerStart: true,
      withoutScopeInfo: true,
      withoutTargetInfo: true,
    });
    metrics.setGlobalMeterProvider(new MeterProvider({ readers: [exporter] }));
    observeProcess();

    const ops = new OpsPort();
    const server = createServer({ keepAliveTimeout: 72_000 }, (request, response) => {
      if (request.url === '/metrics') return exporter.getMetricsRequestHandler(request, response);
      response.writeHead(ops.statusOf(request.url)).end();
    });
    await once(server.listen(port, host), 'listening').catch((error: unknown) => {
      throw new SetupError(`TENON_OPS_PORT: cannot listen on ${host}:${port} (${messageOf(error)}).`);
    });
    return ops;
  }

  /** Postgres has no say: its outage would take every gateway out of rotation, and nobody would be told 503. */
  private statusOf(path?: string): number {
    if (path === '/healthz') return this.serving?.some(({ bus }) => bus.closed) ? 503 : 200;
    if (path === '/readyz') return this.serving?.every(({ bus }) => bus.connected) ? 200 : 503;
    return 404;
  }
}

function observeProcess(): void {
  gauge('tenon_process_resident_bytes', 'Resident memory').addCallback((result) =>
    result.observe(process.memoryUsage.rss()),
  );
  metrics
    .getMeter('tenon')
    .createObservableCounter('tenon_event_loop_busy_seconds', {
      description: 'Time that the event loop worked',
    })
    .addCallback((result) => result.observe(performance.eventLoopUtilization().active / 1000));
}
