import { Injectable, type OnModuleInit } from '@nestjs/common';
import { DiscoveryService, HttpAdapterHost } from '@nestjs/core';
import type { FastifyAdapter } from '@nestjs/platform-fastify';
import { SpanKind } from '@opentelemetry/api';
import { Bus } from '@tenon/bus';
import {
  allRoutes,
  type Caller,
  type RouteRequest,
  type RouteSpec,
  TenonError,
  type Upserted,
} from '@tenon/contracts';
import { inSpan } from '@tenon/runtime';
import type { FastifyError, FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { Authenticator, credentialOf } from '../access/authenticator.ts';
import { TokenReach } from '../access/tokens/token-reach.ts';
import { visibleAnswer } from '../access/tokens/token-view.ts';
import { sendError } from './errors.ts';
import { readRequest } from './read-request.ts';
import { type Exchange, type Responder, respondersOf } from './respond.ts';

type Answerer = (input: RouteRequest, exchange: Exchange) => unknown;

/** Serves every route of the contracts: authenticate, check the role, validate, answer. */
@Injectable()
export class Router implements OnModuleInit {
  private readonly callers = new WeakMap<FastifyRequest, Caller>();

  constructor(
    private readonly host: HttpAdapterHost<FastifyAdapter>,
    private readonly discovery: DiscoveryService,
    private readonly authenticator: Authenticator,
    private readonly reach: TokenReach,
    private readonly bus: Bus,
  ) {}

  onModuleInit(): void {
    const fastify = this.host.httpAdapter.getInstance<FastifyInstance>();
    fastify.removeAllContentTypeParsers();
    fastify.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));

    const local = new Map<RouteSpec, Responder & { answer: Answerer }>();
    for (const { instance } of this.discovery.getControllers()) {
      const controller = instance as Record<string, Answerer>;
      for (const responder of respondersOf(controller)) {
        local.set(responder.route, {
          ...responder,
          answer: (...args) => controller[responder.method]?.(...args),
        });
      }
    }
    const streaming = allRoutes.filter(({ streamsBody }) => streamsBody);
    for (const route of allRoutes) if (!route.streamsBody) this.mount(fastify, route, local.get(route));
    void fastify.register(async (unparsed) => {
      unparsed.removeAllContentTypeParsers();
      unparsed.addContentTypeParser('*', (_request, _body, done) => done(null));
      for (const route of streaming) this.mount(unparsed, route, local.get(route));
    });
  }

  private mount(
    fastify: FastifyInstance,
    route: RouteSpec,
    responder?: Responder & { answer: Answerer },
  ): void {
    const answer =
      responder?.answer ?? ((input) => this.bus.call(route, input, { timeoutMs: route.timeoutMs }));
    fastify.route({
      method: route.method,
      url: route.path.replaceAll(/\{(\w+)\}/g, ':$1'),
      // Before the body is read, so that a stranger cannot make the gateway buffer one.
      onRequest: async (request) => {
        if (route.roles !== 'anyone') this.callers.set(request, await this.admit(route, request));
      },
      bodyLimit: route.bodyBytes,
      errorHandler: (error, _request, reply) =>
        sendError(withOwnLimit(route, error), reply, responder?.errorShape),
      wsHandler: responder?.socket ? (answer as never) : undefined,
      handler: (request, reply) =>
        this.serve(route, responder?.socket ? refusePlainRequest : answer, request, reply),
    });
  }

  private async admit(route: RouteSpec, request: FastifyRequest): Promise<Caller> {
    const credential = credentialOf(request.headers);
    return this.authenticator.admit(credential, route, `${route.method} ${request.url.split('?')[0]}`);
  }

  private serve(
    route: RouteSpec,
    answer: Answerer,
    request: FastifyRequest,
    reply: FastifyReply,
  ): Promise<FastifyReply> {
    const span = {
      kind: SpanKind.SERVER,
      parent: request.headers.traceparent?.toString() ?? null,
      attributes: {
        'http.request.method': route.method,
        'http.route': route.path,
        'tenon.service': 'gateway',
      },
    };
    return inSpan(`${route.method} ${route.path}`, span, async () => {
      const caller = this.callers.get(request);
      const input = readRequest(route, request, caller as Caller);
      if (caller?.token) input.caller = await this.reach.check(route, input);
      void reply
        .header('x-request-id', request.id)
        .status(typeof route.status === 'number' ? route.status : 200);
      const result = await answer(input, { request, reply, credential: credentialOf(request.headers) });
      if (reply.sent) return reply;
      if (!route.response) return reply.status(204).send();

      const { created, value } =
        route.status === 'upsert' ? (result as Upserted<unknown>) : { created: false, value: result };
      if (created) void reply.status(201);
      const { name, revision } = value as { name?: string; revision?: number };
      if (name && revision) void reply.header('etag', `"${revision}"`);
      return reply.send(caller ? visibleAnswer(input.caller, value) : value);
    });
  }
}

function withOwnLimit({ bodyBytes }: RouteSpec, error: FastifyError): Error {
  if (!bodyBytes || error.statusCode !== 413) return error;
  return new TenonError('too_large', `The body of this request may be ${bodyBytes / 1024} KiB at most.`);
}

function refusePlainRequest(): never {
  throw new TenonError('invalid_request', 'This route takes a WebSocket upgrade.');
}
