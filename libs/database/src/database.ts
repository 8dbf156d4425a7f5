import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { PrismaPg } from '@prisma/adapter-pg';
import type { Scope } from '@tenon/contracts';
import { Environment, SetupError } from '@tenon/runtime';
import type { Pool } from 'pg';
import { z } from 'zod';
import { Convoys } from './convoys.ts';
import { translateError } from './errors.ts';
import { type Prisma, PrismaClient } from './generated/client.ts';
import { Pipeline, type Statement } from './pipeline.ts';
import { openPool } from './pool.ts';

export type Transaction = Prisma.TransactionClient;

/** Named arguments of a function in prisma/functions, without their `p_`. Objects and arrays are sent as JSON. */
export type Arguments = Record<string, string | number | bigint | boolean | object | null | undefined>;

type Value = string | number | bigint | boolean | null;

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

/** The only way to Postgres. Every query runs inside a scope, which row-level security enforces. */
@Injectable()
export class Database implements OnModuleInit, OnApplicationShutdown {
  private readonly pool: Pool;
  private readonly reserve: Pool;
  private readonly prisma: PrismaClient;
  private readonly convoys = new Convoys((pipeline) => send(this.pool, pipeline));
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
    return this.alone(this.scoped(scope, name, args));
  }

  /**
   * The same, but it may share its transaction with other such calls of the tenant: see `Convoys`. Only for
   * a short function that sets nothing for its transaction.
   */
  async callInConvoy<Result = void>(scope: Scope, name: string, args: Arguments): Promise<Result> {
    const statement = this.scoped(scope, name, args);
    return fromJson(await this.convoys.join(scope.tenant, statement).catch(translateError));
  }

  /** Runs one of the few functions that look across tenants. */
  lookup<Result>(name: string, args: Arguments = {}): Promise<Result> {
    return this.alone(this.statement(`select ${invocation(name, args, 1)}`, values(args)));
  }

  /** The same on a connection of its own, for what must not wait behind requests. */
  lookupUrgently<Result>(name: string, args: Arguments): Promise<Result> {
    return this.alone(this.statement(`select ${invocation(name, args, 1)}`, values(args)), this.reserve);
  }

  async ping(): Promise<void> {
    await this.pool.query('select').catch(translateError);
  }

  private scoped({ tenant, owners }: Scope, name: string, args: Arguments): Statement {
    // CASE fixes the order: the scope is set before the function runs.
    const text = `select case when enter_call($1, $2) then ${invocation(name, args, 3)} end`;
    return this.statement(text, [tenant, arrayLiteral(owners), ...values(args)]);
  }

  private statement(text: string, parameters: Value[]): Statement {
    const name = this.statementNames.get(text) ?? `tenon_${this.statementNames.size}`;
    this.statementNames.set(text, name);
    return { name, text, values: parameters.map((value) => value?.toString() ?? null) };
  }

  private async alone<Result>(statement: Statement, pool: Pool = this.pool): Promise<Result> {
    const pipeline = new Pipeline([statement]);
    await send(pool, pipeline).catch(translateError);
    return fromJson(pipeline.results[0]);
  }
}

/** Not pool.query, which would close the connection after every refusal. */
async function send(pool: Pool, pipeline: Pipeline): Promise<void> {
  const client = await pool.connect();
  const ignore = (): void => {};
  try {
    await new Promise<void>((resolve, reject) => {
      pipeline.callback = (error) => (error ? reject(error) : resolve());
      client.on('error', ignore).query(pipeline);
    });
  } finally {
    client.off('error', ignore).release();
  }
}

/** Runs a SQL function inside an open transaction. */
export async function callIn<Result = void>(
  tx: Transaction,
  name: string,
  args: Arguments = {},
): Promise<Result> {
  const sql = `select ${invocation(name, args, 1)} as result`;
  const [row] = await tx.$queryRawUnsafe<{ result: string | null }[]>(sql, ...values(args));
  return fromJson(row?.result);
}

function invocation(name: string, args: Arguments, first: number): string {
  const named = Object.keys(args).map((key, index) => `p_${key} => $${first + index}`);
  return `${name}(${named.join(', ')})::text`;
}

function arrayLiteral(items: readonly string[]): string {
  return `{${items.map((item) => `"${item.replaceAll(/["\\]/g, '\\$&')}"`).join()}}`;
}

function values(args: Arguments): Value[] {
  return Object.values(args).map((value) =>
    value && typeof value === 'object' ? JSON.stringify(value) : (value ?? null),
  );
}

function fromJson<Result>(text?: string | null): Result {
  return JSON.parse(text || 'null') as Result;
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
