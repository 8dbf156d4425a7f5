// Loaded into Tenon ahead of its own code. If a generated request should ever name another host, in a field that
// confined.ts does not know, this stops it before the lookup or the connection, and logs what fails the test.
import dns from 'node:dns/promises';
import { syncBuiltinESMExports } from 'node:module';
import { Socket } from 'node:net';

/** @param {unknown} host */
function check(host) {
  if (host === undefined || host === '127.0.0.1') return;
  process.stderr.write(`${JSON.stringify({ level: 'error', msg: 'a request named another host', host })}\n`);
  throw new Error('Only loopback may be reached.');
}

dns.lookup = new Proxy(dns.lookup, {
  apply: async (lookup, self, args) => {
    check(args[0]);
    return Reflect.apply(lookup, self, args);
  },
});
syncBuiltinESMExports();

// oxlint-disable-next-line typescript/unbound-method
Socket.prototype.connect = new Proxy(Socket.prototype.connect, {
  apply: (connect, socket, args) => {
    const [first, second] = args.flat();
    check(typeof second === 'string' ? second : first.host);
    return Reflect.apply(connect, socket, args);
  },
});
