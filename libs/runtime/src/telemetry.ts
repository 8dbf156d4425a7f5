import {
  type Attributes,
  context,
  propagation,
  ROOT_CONTEXT,
  type Span,
  type SpanKind,
  SpanStatusCode,
  trace,
} from '@opentelemetry/api';
import { TenonError } from '@tenon/contracts';

const tracer = trace.getTracer('tenon');

/** Whether spans may hold what users and models wrote. */
export const capturesContent: boolean =
  process.env.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT?.toLowerCase() === 'true';

/** Starts the SDK if an exporter is configured, and returns what flushes and stops it. Scraped metrics are not pushed. */
export async function startTelemetry(
  serviceName: string,
  { scraped }: { scraped: boolean },
): Promise<() => Promise<void>> {
  const wanted = Object.entries(process.env).some(([name, value]) => value && /^OTEL_.*EXPORTER/.test(name));
  if (!wanted) return async () => {};
  process.env.OTEL_SERVICE_NAME ??= serviceName;
  const { NodeSDK } = await import('@opentelemetry/sdk-node');
  const sdk = new NodeSDK({ metricReaders: scraped ? [] : undefined });
  sdk.start();
  return () => sdk.shutdown();
}

/** The active span as a W3C `traceparent`, to send or store. */
export function currentTrace(): string | undefined {
  const carrier: { traceparent?: string } = {};
  propagation.inject(context.active(), carrier);
  return carrier.traceparent;
}

interface SpanOptions {
  kind?: SpanKind;
  attributes?: Attributes;
  /** A `traceparent` to continue, or null to begin a trace. By default the active span is the parent. */
  parent?: string | null;
}

export function inSpan<T>(name: string, options: SpanOptions, work: (span: Span) => Promise<T>): Promise<T> {
  const { parent: traceparent, ...rest } = options;
  const parent =
    traceparent === undefined ? context.active() : propagation.extract(ROOT_CONTEXT, { traceparent });
  return tracer.startActiveSpan(name, rest, parent, async (span) => {
    try {
      return await work(span);
    } catch (error) {
      // Only the code: a message can quote a user's text.
      span.setStatus({ code: SpanStatusCode.ERROR });
      span.setAttribute('error.type', error instanceof TenonError ? error.code : 'internal');
      throw error;
    } finally {
      span.end();
    }
  });
}
