import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { PrismaPg } from '@prisma/adapter-pg';
import type { Scope } from '@tenon/contracts';
import { Environment, log, SetupError, sha256 } from '@tenon/runtime';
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

/** Marks the statements that are prepared. Prisma's own vary too much for that. */
const prepared = '/* prepared */';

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
  private readonly prisma: PrismaClient;

  constructor(environment: Environment) {
    const { TENON_DATABASE_URL, TENON_DATABASE_POOL } = environment.read(DatabaseVariables);
    const adapter = new PrismaPg(
      {
        connectionString: TENON_DATABASE_URL,
        max: TENON_DATABASE_POOL,
        connectionTimeoutMillis: 10_000,
        idleTimeoutMillis: 60_000,
        // Prisma sends and reads times as UTC without saying so.
        options: '-c timezone=UTC -c jit=off',
      },
      {
        statementNameGenerator: ({ sql }) => (sql.startsWith(prepared) ? sha256(sql).slice(0, 32) : ''),
        onPoolError: (err) => log.warn({ err }, 'lost an idle Postgres connection'),
      },
    );
    this.prisma = new PrismaClient({ adapter, transactionOptions: { maxWait: 10_000, timeout: 30_000 } });
  }

  async onModuleInit(): Promise<void> {
    const [role] = await this.prisma.$queryRaw<{ name: string; bypasses: boolean }[]>`
      select rolname::text as name,
        rolsuper or rolbypassrls or pg_has_role((select relowner from pg_class where oid = to_regclass('tenants')), 'member')
        as bypasses
      from pg_roles where rolname = current_user`;
    if (role?.bypasses === false) return;
    throw new SetupError(
      role?.bypasses
        ? `TENON_DATABASE_URL: the role "${role.name}" bypasses row-level security. Use one that is neither a superuser nor the tables' owner.`
        : 'TENON_DATABASE_URL: this database has no Tenon tables. Run `tenon migrate` first.',
    );
  }

  onApplicationShutdown(): Promise<void> {
    return this.prisma.$disconnect();
  }

  /** Pass `tx` down, and make no model, tool or bus call inside: it holds a connection and its locks. */
  transaction<T>(scope: Scope, work: (tx: Transaction) => Promise<T>): Promise<T> {
    return this.prisma
      .$transaction(async (tx) => {
        await tx.$executeRawUnsafe(`${prepared} select enter_scope($1, $2)`, scope.tenant, scope.owners);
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

  /** Runs a SQL function as a whole transaction in one round trip, and returns its JSON. For the hot path. */
  call<Result = void>(scope: Scope, name: string, args: Arguments = {}): Promise<Result> {
    // CASE fixes the order: the scope is set before the function runs.
    const sql = `select case when enter_scope($1, $2) then ${invocation(name, args, 3)} end as result`;
    return query<Result>(this.prisma, sql, [scope.tenant, scope.owners, ...values(args)]).catch(
      translateError,
    );
  }

  /** Runs one of the few SECURITY DEFINER functions that look across tenants. */
  lookup<Result>(name: string, args: Arguments = {}): Promise<Result> {
    return callIn<Result>(this.prisma, name, args).catch(translateError);
  }

  async ping(): Promise<void> {
    await this.prisma.$queryRaw`select 1`.catch(translateError);
  }
}

/** Runs a SQL function inside an open transaction. */
export function callIn<Result = void>(tx: Transaction, name: string, args: Arguments = {}): Promise<Result> {
  return query<Result>(tx, `select ${invocation(name, args, 1)} as result`, values(args));
}

/** The result comes as text: JSON.parse is much faster than Prisma's own walk over a JSON column. */
function invocation(name: string, args: Arguments, first: number): string {
  const named = Object.keys(args).map((key, index) => `p_${key} => $${first + index}`);
  return `${name}(${named.join(', ')})::text`;
}

function values(args: Arguments): unknown[] {
  return Object.values(args).map((value) =>
    value && typeof value === 'object' ? JSON.stringify(value) : (value ?? null),
  );
}

async function query<Result>(client: Transaction, sql: string, parameters: unknown[]): Promise<Result> {
  const [row] = await client.$queryRawUnsafe<{ result: string | null }[]>(
    `${prepared} ${sql}`,
    ...parameters,
  );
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
