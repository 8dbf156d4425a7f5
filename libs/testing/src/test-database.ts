import { randomToken } from '@tenon/runtime';
import type { PostgresUrls } from '@tenon/servers';
import { Client } from 'pg';
import { inject } from 'vitest';
import type { Json } from './json.ts';

/** Runs SQL on a connection of its own, and returns the rows of its last statement. */
export async function sql(url: string, text: string, values?: unknown[]): Promise<Json[]> {
  const client = new Client(url);
  await client.connect();
  try {
    return [await client.query(text, values)].flat().at(-1)?.rows ?? [];
  } finally {
    await client.end();
  }
}

/** A fresh, migrated database. */
export async function cloneDatabase(): Promise<PostgresUrls> {
  const template = inject('postgres');
  const name = `test_${randomToken().slice(0, 12)}`;
  const at = (url: string, database: string): string => url.replace(/\/tenon$/, `/${database}`);
  await sql(at(template.superuser, 'postgres'), `create database ${name} template tenon owner tenon_owner`);
  return {
    superuser: at(template.superuser, name),
    owner: at(template.owner, name),
    service: at(template.service, name),
  };
}
