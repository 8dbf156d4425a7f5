import { Readable } from 'node:stream';
import { Injectable } from '@nestjs/common';
import type { Scope } from '@tenon/contracts';
import { Environment } from '@tenon/runtime';
import { Client, Query } from 'pg';
import { z } from 'zod';
import { PostgresUrl } from './database.ts';
import { translateError } from './errors.ts';

export { escapeIdentifier, escapeLiteral } from 'pg';

/** Rolled back when it is disposed of, unless it has been committed. */
export class LongTransaction implements AsyncDisposable {
  constructor(private readonly client: Client) {}

  async query<Row extends object>(text: string, values?: unknown[]): Promise<Row[]> {
    return (await this.client.query<Row>(text, values).catch(translateError)).rows;
  }

  /** The value of one expression. */
  async value<Value>(expression: string, values?: unknown[]): Promise<Value> {
    const [row] = await this.query<{ value: Value }>(`select ${expression} as value`, values);
    return row?.value as Value;
  }

  /** Streams the text of a column `line`. Unlike a cursor's batch, its buffer is bounded in bytes, however large the rows. */
  lines(text: string, values: unknown[] = []): Readable {
    const socket = this.client.connection.stream;
    const lines = new Readable({ read: () => void socket.resume() });
    const query = new Query<{ line: string }>(text, values);
    query.on('row', ({ line }) => lines.push(`${line}\n`) || socket.pause());
    query.on('error', (error) => lines.destroy(error));
    query.on('end', () => {
      lines.push(null);
      socket.resume();
    });
    this.client.query(query);
    return lines;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.client.connection.stream.resume();
    await this.client.end();
  }
}

/** For work that lasts as long as a download or an upload: a connection of its own, and no time limit. */
@Injectable()
export class LongTransactions {
  private readonly url: string;

  constructor(environment: Environment) {
    this.url = environment.read(z.object({ TENON_DATABASE_URL: PostgresUrl })).TENON_DATABASE_URL;
  }

  async begin(scope: Scope, mode: 'snapshot' | 'write'): Promise<LongTransaction> {
    const options = '-c timezone=UTC -c datestyle=ISO -c bytea_output=hex -c jit=off -c statement_timeout=0';
    const client = new Client({ connectionString: this.url, options, connectionTimeoutMillis: 10_000 });
    // A lost connection fails the next query.
    await client
      .on('error', () => {})
      .connect()
      .catch(translateError);
    const tx = new LongTransaction(client);
    await tx.query(mode === 'snapshot' ? 'begin isolation level repeatable read read only' : 'begin');
    await tx.value('enter_scope($1, $2)', [scope.tenant, scope.owners]);
    return tx;
  }
}
