import type { ResponseOf, RouteRequest, RouteSpec } from '@tenon/contracts';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { WebSocket } from 'ws';
import type { Credential } from '../access/authenticator.ts';
import type { ErrorShape } from './errors.ts';

/** The HTTP side of a request, for the few routes that need more than JSON in and out. */
export interface Exchange {
  request: FastifyRequest;
  reply: FastifyReply;
  credential: Credential;
}

export interface Responder {
  route: RouteSpec;
  method: string;
  errorShape?: ErrorShape;
  /** The method takes an upgraded WebSocket instead of a request. */
  socket?: boolean;
}

const responders = new WeakMap<object, Responder[]>();

export function respondersOf(controller: object): Responder[] {
  return responders.get(Object.getPrototypeOf(controller) as object) ?? [];
}

function register(target: object, responder: Responder): void {
  responders.set(target, [...(responders.get(target) ?? []), responder]);
}

type Method<Spec extends RouteSpec> = (
  input: RouteRequest<Spec>,
  exchange: Exchange,
) => Promise<ResponseOf<Spec> | undefined | void> | ResponseOf<Spec>;

/**
 * Answers a route here at the edge: with a value, or by writing the reply itself.
 * Any other route goes over the bus to the `@Handle` method of its service.
 */
export function Respond<Spec extends RouteSpec>(
  route: Spec,
  errorShape?: ErrorShape,
): <M extends Method<Spec>>(target: object, method: string, descriptor: TypedPropertyDescriptor<M>) => void {
  return (target, method) => register(target, { route, method, errorShape });
}

export function AcceptSocket(
  route: RouteSpec,
): <M extends (socket: WebSocket, request: FastifyRequest) => void>(
  target: object,
  method: string,
  descriptor: TypedPropertyDescriptor<M>,
) => void {
  return (target, method) => register(target, { route, method, socket: true });
}
