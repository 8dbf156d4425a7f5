import type { Socket } from 'node:net';
import { counter, pause } from '@tenon/runtime';
import type { FastifyInstance } from 'fastify';

const requests = counter('tenon_http_requests', 'Answered requests, by route and status');

/** Counts the requests that pass through the gateway, and lets those under way finish when it stops. */
export class Traffic {
  private underWay = 0;
  private draining = false;
  private readonly sockets = new Set<Socket>();

  constructor(private readonly fastify: FastifyInstance) {
    fastify.server.on('connection', (socket) => {
      this.sockets.add(socket.once('close', () => this.sockets.delete(socket)));
    });
    fastify.addHook('onRequest', (request, { raw: response }, done) => {
      // A GET can be made again on another replica, and may be a stream that never ends.
      const awaited = request.method === 'GET' ? 0 : 1;
      this.underWay += awaited;
      if (this.draining) response.setHeader('connection', 'close');
      response.once('close', () => {
        this.underWay -= awaited;
        requests.add(1, { route: request.routeOptions.url ?? 'none', status: response.statusCode });
      });
      done();
    });
  }

  /** Takes no more connections, and waits for the requests under way, such as a routed model call. */
  async drain(seconds: number): Promise<void> {
    this.draining = true;
    this.fastify.server.close();
    const deadline = Date.now() + seconds * 1000;
    while (this.underWay > 0 && Date.now() < deadline) await pause(20);
    // Browsers and `fetch` connect ahead of need. Node does not count such a connection as idle, and would wait for it.
    for (const socket of this.sockets) if (socket.bytesRead === 0) socket.destroy();
  }
}
