import { type Counter, type Histogram, metrics, type ObservableGauge } from '@opentelemetry/api';

// An instrument made before the SDK starts stays silent. So only services make them: those load after it.
// No label may hold what a tenant chooses (its id, a model's or an agent's name): each value is a series.

export function counter(name: string, description: string): Counter {
  return metrics.getMeter('tenon').createCounter(name, { description });
}

export function gauge(name: string, description: string): ObservableGauge {
  return metrics.getMeter('tenon').createObservableGauge(name, { description });
}

export function histogramOfSeconds(name: string, description: string): Histogram {
  const explicitBucketBoundaries = [0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300];
  return metrics
    .getMeter('tenon')
    .createHistogram(name, { description, advice: { explicitBucketBoundaries } });
}
