import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { PrismaPg } from '@prisma/adapter-pg';
import type { Scope } from '@tenon/contracts';
import { Environment, log, SetupError } from '@tenon/runtime';
import { Pool } from 'pg';
import { z } from 'zod';
import { translateError } from './errors.ts';
import { type Prisma, PrismaClient } from './generated/client.ts';

export type Transaction = Prisma.TransactionClient;

/** Named arguments of a function in prisma/functions, without their `p_`. Objects and arrays are sent as JSON. */
export type Arguments = Record<string, string | number | bigint | boolean | object | null | undefined>;

export const PostgresUrl = z
  .string()
  .regex(/^postgres(ql)?:\/\//, 'Expected postgres://user:password@host/database');

const DatabaseVariables = z.object({
  TENON_DATABASE_URL: PostgresUrl,
  TENON_DATABASE_POOL: z.coerce.number().int().min(1).default(10),
});

/** A scope that sees what every user and group of a tenant owns. For background and admin work only. */
export function acrossOwners(tenant: string): Scope {
  return { tenant, owners: ['*' as 'tenant'] };
}

/** A scope for a tenant's tables that have no owner, such as its configuration. */
export function tenantOnly(tenant: string): Scope {
  return { tenant, owners: [] };
}

function openPool(connectionString: string, max: number): Pool {
  // Prisma sends and reads times as UTC without saying so.
  const options = '-c timezone=UTC -c jit=off';
  const pool = new Pool({
    connectionString,
    max,
    options,
    connectionTimeoutMillis: 10_000,
    idleTimeoutMillis: 60_000,
  });
  return pool.on('error', ({ message }) => log.warn({ cause: message }, 'lost an idle Postgres connection'));
}

/** The only way to Postgres. Every query runs inside a scope, which row-level security enforces. */
@Injectable()
export class Database implements OnModuleInit, OnApplicationShutdown {
  private readonly pool: Pool;
  private readonly reserve: Pool;
  private readonly prisma: PrismaClient;
  private readonly statementNames = new Map<string, string>();

  constructor(environment: Environment) {
    const { TENON_DATABASE_URL, TENON_DATABASE_POOL } = environment.read(DatabaseVariables);
    this.pool = openPool(TENON_DATABASE_URL, TENON_DATABASE_POOL);
    this.reserve = openPool(TENON_DATABASE_URL, 1);
    const transactionOptions = { maxWait: 10_000, timeout: 30_000 };
    this.prisma = new PrismaClient({ adapter: new PrismaPg(this.pool), transactionOptions });
  }

  async onModuleInit(): Promise<void> {
    const { rows } = await this.pool.query<{ name: string; bypasses: boolean | null }>(`
      select rolname as name, rolsuper or rolbypassrls
        or pg_has_role((select relowner from pg_class where oid = to_regclass('tenants')), 'member') as bypasses
      from pg_roles where rolname = current_user`);
    const [role] = rows;
    if (role?.bypasses === false) return;
    throw new SetupError(
      role?.bypasses
        ? `TENON_DATABASE_URL: the role "${role.name}" bypasses row-level security. Use one that is neither a superuser nor the tables' owner.`
        : 'TENON_DATABASE_URL: this database has no Tenon tables. Run `tenon migrate` first.',
    );
  }

  async onApplicationShutdown(): Promise<void> {
    await this.prisma.$disconnect();
    await Promise.all([this.pool.end(), this.reserve.end()]);
  }

  /** Pass `tx` down, and make no model, tool or bus call inside: it holds a connection and its locks. */
  transaction<T>(scope: Scope, work: (tx: Transaction) => Promise<T>): Promise<T> {
    return this.prisma
      .$transaction(async (tx) => {
        await tx.$executeRaw`select enter_scope(${scope.tenant}, ${scope.owners})`;
        return work(tx);
      })
      .catch(translateError);
  }

  /** A transaction that sees the list of tenants, and nothing that they hold. */
  platform<T>(work: (tx: Transaction) => Promise<T>): Promise<T> {
    return this.transaction(tenantOnly(''), async (tx) => {
      await tx.$executeRaw`select set_config('app.platform', 'on', true)`;
      return work(tx);
    });
  }

  /**
   * Runs a SQL function as a whole transaction in one round trip, and returns its JSON. For the hot path:
   * it is prepared, and skips Prisma, which would double its cost in this process.
   */
  call<Result = void>(scope: Scope, name: string, args: Arguments = {}): Promise<Result> {
    // CASE fixes the order: the scope is set before the function runs.
    const sql = `select case when enter_call($1, $2) then ${invocation(name, args, 3)} end as result`;
    return this.prepared(sql, [scope.tenant, scope.owners, ...values(args)]);
  }

  /** Runs one of the few functions that look across tenants. */
  lookup<Result>(name: string, args: Arguments = {}): Promise<Result> {
    return this.prepared(`select ${invocation(name, args, 1)} as result`, values(args));
  }

  /** The same on a connection of its own, for what must not wait behind requests. */
  lookupUrgently<Result>(name: string, args: Arguments): Promise<Result> {
    return this.prepared(`select ${invocation(name, args, 1)} as result`, values(args), this.reserve);
  }

  async ping(): Promise<void> {
    await this.pool.query('select').catch(translateError);
  }

  private async prepared<Result>(
    text: string,
    parameters: unknown[],
    pool: Pool = this.pool,
  ): Promise<Result> {
    const name = this.statementNames.get(text) ?? `tenon_${this.statementNames.size}`;
    this.statementNames.set(text, name);
    // Not pool.query, which would close the connection after every refusal.
    const client = await pool.connect().catch(translateError);
    const ignore = (): void => {};
    try {
      return resultOf(
        (await client.on('error', ignore).query<Returned>({ name, text, values: parameters })).rows,
      );
    } catch (error) {
      return translateError(error);
    } finally {
      client.off('error', ignore).release();
    }
  }
}

/** Runs a SQL function inside an open transaction. */
export async function callIn<Result = void>(
  tx: Transaction,
  name: string,
  args: Arguments = {},
): Promise<Result> {
  return resultOf(
    await tx.$queryRawUnsafe<Returned[]>(`select ${invocation(name, args, 1)} as result`, ...values(args)),
  );
}

function invocation(name: string, args: Arguments, first: number): string {
  const named = Object.keys(args).map((key, index) => `p_${key} => $${first + index}`);
  return `${name}(${named.join(', ')})::text`;
}

function values(args: Arguments): unknown[] {
  return Object.values(args).map((value) =>
    value && typeof value === 'object' ? JSON.stringify(value) : (value ?? null),
  );
}

interface Returned {
  result: string | null;
}

function resultOf<Result>([row]: Returned[]): Result {
  return JSON.parse(row?.result || 'null') as Result;
}

/** The arguments of `findMany` for one page, ordered by a unique column. Finish it with `toPage`. */
export function pageOf<Column extends string>(
  { limit, cursor }: { limit: number; cursor?: string },
  column: Column,
  order: 'asc' | 'desc',
): {
  where: Record<Column, { gt?: string; lt?: string }>;
  orderBy: Record<Column, 'asc' | 'desc'>;
  take: number;
} {
  return {
    where: { [column]: { [order === 'asc' ? 'gt' : 'lt']: cursor } } as Record<Column, object>,
    orderBy: { [column]: order } as Record<Column, typeof order>,
    take: limit + 1,
  };
}
