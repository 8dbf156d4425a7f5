import type { Attribution } from '@tenon/contracts';
import type { Catalogue, Target } from '../providers/catalogue.ts';
import type { Ceiling, Consumption } from '../usage/pricing.ts';

/** One caller's request, however many requests to providers it takes. */
export interface Call extends Pick<Attribution, 'caller' | 'origin'> {
  catalogue: Catalogue;
  signal: AbortSignal;
  /** The catalogue may be out of date. The first reservation checks it, before anything is sent. */
  unconfirmed: boolean;
}

/** A request that is ready for one model, and may be sent more than once. */
export interface Errand<Result = unknown> {
  target: Target;
  url: URL;
  headers: Record<string, string>;
  json: string;
  /** Whether the answer is a stream of events, or one JSON document. */
  streams: boolean;
  /** Why its cost has no bound, if it has none. */
  unpriced?: string;
  ceiling(): Ceiling;
  estimateInput(): number;
  /** Begins an attempt. `progress` says that the model has produced something. */
  read(progress: () => void): Reading<Result>;
  /** Voids the output of a failed attempt. False if it has gone where it cannot be taken back. */
  takeBack(): boolean;
}

export interface Reading<Result> {
  /** Takes the data of one event, or the whole document. It and `finish` throw a ProviderFailure. */
  push(data: string): void;
  finish(): Result;
  /** What the provider has reported, or else an estimate from what has arrived. */
  consumed(): Consumption & { estimated: boolean };
}
