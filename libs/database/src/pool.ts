import { log } from '@tenon/runtime';
import { Pool } from 'pg';
import { Lookout } from './lookout.ts';

const settings = [
  // Prisma sends and reads times as UTC without saying so.
  'timezone=UTC',
  'jit=off',
  // A replica that is paused or cut off in mid-transaction would keep its locks from all the others.
  'idle_in_transaction_session_timeout=15s',
];

export function openPool(connectionString: string, max: number): Pool {
  const lookout = new Lookout(connectionString);
  const pool = new Pool({
    connectionString,
    max,
    options: settings.map((setting) => `-c ${setting}`).join(' '),
    stream: () => lookout.socket(),
    connectionTimeoutMillis: 10_000,
    idleTimeoutMillis: 60_000,
    // After a failover, another server answers at the address, and only this ends the wait for the old one.
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
  });
  lookout.watch(pool);
  return pool.on('error', ({ message }) => log.warn({ cause: message }, 'lost an idle Postgres connection'));
}
