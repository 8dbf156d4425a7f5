// Preloaded into programs that would listen on every interface.
import { Server } from 'node:net';

// Not `listen` itself: given a host it binds a tick later, and these programs read their address at once.
const bind = Reflect.get(Server.prototype, '_listen2');
Object.assign(Server.prototype, {
  /** @param {unknown} _address @param {number} port @param {unknown} _family @param {unknown[]} rest */
  _listen2(_address, port, _family, ...rest) {
    Reflect.apply(bind, this, ['127.0.0.1', port, 4, ...rest]);
  },
});
