// The Portkey gateway. It has no host option and would listen on every address, so this binds it to loopback.
import { Server } from 'node:net';

const listen = Reflect.get(Server.prototype, 'listen');
Server.prototype.listen = function (port) {
  return listen.call(this, Number(port), '127.0.0.1');
};

await import('@portkey-ai/gateway/build/start-server.js');
