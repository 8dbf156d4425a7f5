import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import { notFound, readWorkspace, type WorkspaceCursor, type WorkspacePage } from '@tenon/contracts';
import { acrossOwners, LongTransactions } from '@tenon/database';
import { version, whileUnavailable } from '@tenon/runtime';
import { Keyring } from '@tenon/tenancy';
import { archiveVersion, carryKey, type Header } from './archive-format.ts';
import { grantedAddresses, Snapshot } from './snapshot.store.ts';

export type Archive = AsyncGenerator<string | Buffer>;

const executorRestartMs = 30_000;

/** Writes archives as JSON Lines, no faster than they are read. */
@Injectable()
export class Exporter {
  constructor(
    private readonly transactions: LongTransactions,
    private readonly keyring: Keyring,
    private readonly bus: Bus,
  ) {}

  async *tenant(id: string, options: { passphrase?: string; files: boolean }): Archive {
    await using tx = await this.transactions.begin(acrossOwners(id), 'snapshot');
    const snapshot = new Snapshot(tx);
    const { row, data_key } = (await snapshot.tenant()) ?? notFound('tenant', id);
    const access = JSON.stringify([row.spec.egress_allow ?? [], await grantedAddresses(tx)]);
    const header: Header = {
      tenant: row,
      data_key: await carryKey(this.keyring.open({ id, data_key }), options.passphrase),
      access_seal: Buffer.from(this.keyring.wrap(`access ${access}`, Buffer.alloc(0))).toString('base64'),
    };
    yield firstLine('tenon-tenant', header);
    yield* snapshot.tenantRows();
    yield* this.workspaces(id, snapshot, options.files);
    yield line({ end: true });
  }

  async *user(tenant: string, user: string): Archive {
    await using tx = await this.transactions.begin({ tenant, owners: [`user:${user}`] }, 'snapshot');
    const snapshot = new Snapshot(tx);
    yield firstLine('tenon-user', { user });
    yield* snapshot.userRows(user);
    yield* this.workspaces(tenant, snapshot, true);
    yield line({ end: true });
  }

  private async *workspaces(tenant: string, snapshot: Snapshot, withFiles: boolean): Archive {
    for await (const { owner, name, id, plane, executor } of snapshot.workspaces()) {
      yield line({ workspace: { owner, name } });
      const read = (from?: WorkspaceCursor): Promise<WorkspacePage> =>
        whileUnavailable({ forMs: executorRestartMs }, () =>
          this.bus.call(readWorkspace, { tenant, workspace: id, from }, { plane, address: executor }),
        );
      for (let page = withFiles && (await read()); page; page = !!page.next && (await read(page.next)))
        yield page.entries.map(line).join('');
    }
  }
}

function firstLine(format: string, fields: object): string {
  return line({ format, version: archiveVersion, release: version, exported_at: new Date(), ...fields });
}

function line(value: object): string {
  return `${JSON.stringify(value)}\n`;
}
