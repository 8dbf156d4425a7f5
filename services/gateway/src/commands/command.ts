import type { Bus } from '@tenon/bus';
import {
  type Caller,
  type OutputOf,
  type Procedure,
  type RouteSpec,
  type Session,
  TenonError,
  validate,
} from '@tenon/contracts';
import type { TenantConfig } from '@tenon/tenancy';
import type { RunStreams } from '../runs/run-streams.ts';

export interface CommandContext {
  caller: Caller;
  session: Session;
  /** All that follows the command's name. */
  argument: string;
  config: TenantConfig;
  bus: Bus;
  streams: RunStreams;
  signal: AbortSignal;
}

export interface Outcome {
  text: string;
  /** The session to go on in, if the command changed it or made another. */
  session?: Session;
  data?: unknown;
}

export interface Command {
  description: string;
  usage?: string;
  choices?: readonly string[];
  run(context: CommandContext): Promise<Outcome>;
}

/** Cloning a repository takes the longest. */
const routeTimeoutMs = 150_000;

/** Calls a route as the caller, with that route's own checks, so that a command grants nothing new. */
export function callRoute<R extends RouteSpec & Procedure>(
  { bus, caller, signal }: Pick<CommandContext, 'bus' | 'caller' | 'signal'>,
  route: R,
  input: Partial<Record<'params' | 'query' | 'body', object>> = {},
): Promise<OutputOf<R>> {
  if (route.roles !== 'anyone' && !route.roles.includes(caller.role))
    throw new TenonError('forbidden', `This takes the role ${route.roles.join(' or ')}.`);
  const [params, query, body] = (['params', 'query', 'body'] as const).map(
    (part) => route[part] && validate(route[part], input[part] ?? {}, part),
  );
  return bus.call(route, { caller, params, query, body }, { signal, timeoutMs: routeTimeoutMs });
}

export function refuse(message: string): never {
  throw new TenonError('invalid_request', message);
}

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString('en')} ${noun}${amount === 1 ? '' : 's'}`;
}
