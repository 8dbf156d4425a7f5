import { Socket } from 'node:net';
import { log } from '@tenon/runtime';
import { Client, type Pool } from 'pg';

/** Time is counted in beats, so that a pause of this process is not blamed on Postgres. */
const beatMs = 500;
const beats = { untilKnock: 2, forLookup: 20, forAnswer: 8, betweenKnocks: 10 };

/**
 * Notices a Postgres that is frozen or cut off. That closes no connection, so each query would wait for ever. A time
 * limit on queries cannot tell it from a slow one, but a knock can: a busy server still greets a new connection.
 */
export class Lookout {
  private readonly sockets = new Set<Socket>();
  private stalledBeats = 0;
  private knock?: { socket: Socket; beats: number };
  private isSilent = false;

  constructor(private readonly connectionString: string) {}

  /** For each connection of the pool. While Postgres is silent, it fails at once. */
  socket(): Socket {
    const socket = new Socket();
    this.sockets.add(socket.on('close', () => this.sockets.delete(socket)));
    if (this.isSilent) process.nextTick(() => socket.destroy());
    return socket;
  }

  watch(pool: Pool): void {
    pool.on('release', () => (this.stalledBeats = 0));
    const timer = setInterval(() => {
      if (pool.ended) return clearInterval(timer);
      this.stalledBeats = pool.totalCount > pool.idleCount ? this.stalledBeats + 1 : 0;
      if (this.knock) this.listen(this.knock);
      if (!this.knock && (this.isSilent || this.stalledBeats > beats.untilKnock)) this.startKnock();
    }, beatMs).unref();
  }

  private startKnock(): void {
    const socket = new Socket().unref();
    const client = new Client({ connectionString: this.connectionString, stream: () => socket });
    const knock = { socket, beats: -beats.forLookup };
    // The time that its name takes to look up is not Postgres's.
    socket.once('connectionAttempt', () => (knock.beats = 0));
    this.knock = knock;
    void client
      .on('error', () => {})
      .connect()
      .then(() => client.end())
      .catch(() => {})
      .finally(() => {
        // A refusal ends the silence too: connections then fail at once by themselves.
        if (this.knock?.socket !== socket) return;
        this.knock = undefined;
        this.isSilent = false;
        this.stalledBeats = -beats.betweenKnocks;
      });
  }

  private listen(knock: { socket: Socket; beats: number }): void {
    if (++knock.beats < beats.forAnswer) return;
    this.knock = undefined;
    knock.socket.destroy();
    if (knock.socket.bytesRead > 0) return void (this.isSilent = false);
    if (!this.isSilent) log.warn('Postgres has gone silent');
    this.isSilent = true;
    for (const socket of this.sockets) socket.destroy();
  }
}
