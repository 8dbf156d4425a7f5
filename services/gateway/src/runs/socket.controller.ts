import { Controller } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import { openSocket } from '@tenon/contracts';
import type { FastifyRequest } from 'fastify';
import type { WebSocket } from 'ws';
import { Authenticator, credentialOf } from '../access/authenticator.ts';
import { TokenReach } from '../access/tokens/token-reach.ts';
import { Connections } from '../channels/targets/connections.ts';
import { AcceptSocket } from '../http/respond.ts';
import { RunStreams } from './run-streams.ts';
import { SocketClient } from './socket-client.ts';

@Controller()
export class SocketController {
  constructor(
    private readonly authenticator: Authenticator,
    private readonly reach: TokenReach,
    private readonly streams: RunStreams,
    private readonly connections: Connections,
    private readonly bus: Bus,
  ) {}

  @AcceptSocket(openSocket)
  accept(socket: WebSocket, request: FastifyRequest): void {
    new SocketClient(socket, this.authenticator, this.reach, this.streams, this.connections, this.bus).serve(
      credentialOf(request.headers),
    );
  }
}
