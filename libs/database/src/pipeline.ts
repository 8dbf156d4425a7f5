import type { Connection, Submittable } from 'pg';

/** A query that gives one row of one column. A name always stands for the same text. */
export interface Statement {
  name: string;
  text: string;
  values: (string | null)[];
}

const preparedOn = new WeakMap<Connection, Set<string>>();

/**
 * Sends statements in one packet with one Sync, which makes them one transaction. The `handle` methods are
 * how `pg` passes on the server's messages. Its own queries each end in a Sync, and so each in a commit.
 */
export class Pipeline implements Submittable {
  /** They hold only once the callback has come without an error. */
  readonly results: (string | null)[] = [];
  callback?: (error?: Error) => void;
  private readonly newNames: string[] = [];

  constructor(private readonly statements: Statement[]) {}

  submit(connection: Connection): void {
    const prepared = preparedOn.get(connection) ?? new Set();
    preparedOn.set(connection, prepared);
    connection.stream.cork();
    for (const { name, text, values } of this.statements) {
      if (!prepared.has(name)) {
        // A pipeline that failed may have left it. Closing one that is not there is no error.
        connection.close({ type: 'S', name }, true);
        connection.parse({ name, text, types: [] }, true);
        prepared.add(name);
        this.newNames.push(name);
      }
      connection.bind({ statement: name, values }, true);
      connection.execute(null, true);
    }
    connection.sync();
    connection.stream.uncork();
  }

  handleDataRow({ fields: [result = null] }: { fields: (string | null)[] }): void {
    this.results.push(result);
  }

  handleCommandComplete(): void {}

  /** The server skips all that follows an error, so it may not have parsed what it was sent. */
  handleError(error: Error, connection: Connection): void {
    for (const name of this.newNames) preparedOn.get(connection)?.delete(name);
    this.callback?.(error);
  }

  handleReadyForQuery(): void {
    this.callback?.();
  }
}
