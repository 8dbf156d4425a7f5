export * from './database.ts';
export { Prisma } from './generated/client.ts';
export type * as Rows from './generated/client.ts';
export * from './long-transaction.ts';
export * from './migrate.ts';
