import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { Controller } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  accessChanged,
  exportTenant,
  exportUser,
  type ImportReport,
  importTenant,
  type InputOf,
  TenonError,
  validate,
} from '@tenon/contracts';
import { log } from '@tenon/runtime';
import { operatorOf, TenantsStore, UsersStore } from '@tenon/tenancy';
import { z } from 'zod';
import { AuditStore } from '../audit/audit.store.ts';
import { attachment } from '../files/file-bodies.ts';
import { type Exchange, Respond } from '../http/respond.ts';
import { type Archive, Exporter } from './exporter.ts';
import { Importer } from './importer.ts';

const Passphrase = z.string().min(12, 'Use at least 12 characters').optional();

/** A transfer holds a transaction open, so one that stalls is ended. */
const stallMs = 300_000;

@Controller()
export class ArchivesController {
  /** A tenant for each export of a user that is under way. Each takes a connection to Postgres. */
  private readonly exporting: string[] = [];

  constructor(
    private readonly exporter: Exporter,
    private readonly importer: Importer,
    private readonly tenants: TenantsStore,
    private readonly users: UsersStore,
    private readonly audit: AuditStore,
    private readonly bus: Bus,
  ) {}

  @Respond(exportTenant)
  async exportTenant(
    { caller, params, query }: InputOf<typeof exportTenant>,
    exchange: Exchange,
  ): Promise<void> {
    const passphrase = passphraseOf(exchange);
    const { id, code } = await this.tenants.get(params.code);
    await this.audit.append(operatorOf(id, caller), 'tenant.export', code, {});
    await send(this.exporter.tenant(id, { passphrase, files: query.files }), code, exchange);
  }

  @Respond(exportUser)
  async exportUser({ caller, params }: InputOf<typeof exportUser>, exchange: Exchange): Promise<void> {
    const { id } = await this.users.get(caller.tenant, params.id);
    if (this.exporting.length >= 8 || this.exporting.filter((tenant) => tenant === caller.tenant).length >= 2)
      throw new TenonError('rate_limited', 'Too many exports are under way.', { retry_after: 1 });
    this.exporting.push(caller.tenant);
    try {
      await this.audit.append(caller, 'user.export', id, {});
      await send(this.exporter.user(caller.tenant, id), id, exchange);
    } finally {
      this.exporting.splice(this.exporting.indexOf(caller.tenant), 1);
    }
  }

  @Respond(importTenant)
  async import({ caller, params }: InputOf<typeof importTenant>, exchange: Exchange): Promise<ImportReport> {
    const body = exchange.request.raw.setTimeout(stallMs);
    try {
      const report = await this.importer.import(caller, params.code, body, passphraseOf(exchange));
      this.bus.publish(accessChanged, { tenant: report.tenant.id });
      return report;
    } finally {
      // Many clients read no answer until they have sent everything.
      body.unpipe().resume();
    }
  }
}

function passphraseOf({ request }: Exchange): string | undefined {
  return validate(Passphrase, request.headers['x-tenon-passphrase'], 'X-Tenon-Passphrase');
}

/** A failure before the first line is an ordinary error. A later one breaks the connection, and the archive has no end. */
async function send(archive: Archive, name: string, { reply }: Exchange): Promise<void> {
  const first = await archive.next();
  void reply.hijack().headers({
    'content-type': 'application/gzip',
    'content-disposition': attachment(`${name}.jsonl.gz`),
    'cache-control': 'private, no-store',
  });
  const response = reply.raw.setTimeout(stallMs).writeHead(200, reply.getHeaders() as Record<string, string>);
  const gzip = createGzip({ level: 3, chunkSize: 64 * 1024 });
  gzip.write(first.value);
  await pipeline(archive, gzip, response).catch((err: unknown) => log.warn({ err }, 'an export ended early'));
  await archive.return(undefined);
}
