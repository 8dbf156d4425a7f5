import { randomInt } from 'node:crypto';
import getPort, { portNumbers } from 'get-port';

/**
 * A loopback port for a process that is yet to start, or that will restart. It lies below 32768, where
 * Linux's ephemeral ports begin: one of those can go to any other socket before the process listens.
 */
export function freePort(lowest: number = 10_000, highest: number = 23_999): Promise<number> {
  return getPort({ host: '127.0.0.1', port: portNumbers(randomInt(lowest, highest - 100), highest) });
}
