import { Injectable } from '@nestjs/common';
import { anchorOf, type AuditChain, type Link } from '@tenon/audit';
import { callIn, Database, type Rows, tenantOnly, type Transaction } from '@tenon/database';

const batch = 2000;

export interface SealedEntry extends Link {
  at: Date;
  text: string;
}

@Injectable()
export class ChainStore {
  constructor(private readonly database: Database) {}

  tenantsToSeal(): Promise<string[]> {
    return this.database.lookup('tenants_to_seal');
  }

  tenantsWithRetention(): Promise<string[]> {
    return this.database.lookup('tenants_with_audit_retention');
  }

  /** Returns whether more entries may be waiting. */
  seal(tenant: string, chain: AuditChain): Promise<boolean> {
    return this.withHead(tenant, chain, async (tx, head) => {
      const entries = await tx.$queryRaw<{ id: string; text: string }[]>`
        select id, audit_text(e) as text from audit_entries e where seq is null order by id limit ${batch}`;
      let last: Link = head;
      const seals = entries.map(({ id, text }) => ({ id, ...(last = chain.next(last, text)) }));
      await callIn(tx, 'seal_audit', { seals });
      await tx.auditHead.updateMany({ data: chain.head(last, anchorOf(head)) });
      return entries.length === batch;
    });
  }

  /** Removes the oldest entries, but none from a broken link on: that is evidence. Returns whether more may be due. */
  prune(tenant: string, chain: AuditChain, before: Date): Promise<boolean> {
    return this.withHead(tenant, chain, async (tx, head) => {
      let anchor = anchorOf(head);
      for (const entry of await sealedAfter(tx, anchor.seq)) {
        if (entry.at >= before || chain.next(anchor, entry.text).mac !== entry.mac) break;
        anchor = entry;
      }
      if (anchor.seq === head.anchor_seq) return false;
      await callIn(tx, 'prune_audit', { through: anchor.seq });
      await tx.auditHead.updateMany({ data: chain.head(head, anchor) });
      return true;
    });
  }

  /** The head, and the entries after a link, as of one moment. By default that link is the anchor. */
  read(
    tenant: string,
    after?: number,
  ): Promise<{ head?: Rows.AuditHead; entries: SealedEntry[]; unsealed: number }> {
    return this.database.transaction(tenantOnly(tenant), async (tx) => {
      const [head] = await tx.$queryRaw<Rows.AuditHead[]>`select * from audit_heads for share`;
      return {
        head,
        entries: await sealedAfter(tx, after ?? head?.anchor_seq ?? 0),
        unsealed: await tx.auditEntry.count({ where: { seq: null } }),
      };
    });
  }

  /** Does nothing while another replica has the head, or if it is forged: signing it anew would hide that. */
  private withHead(
    tenant: string,
    chain: AuditChain,
    work: (tx: Transaction, head: Rows.AuditHead) => Promise<boolean>,
  ): Promise<boolean> {
    return this.database.transaction(tenantOnly(tenant), async (tx) => {
      const [head] = await tx.$queryRaw<
        Rows.AuditHead[]
      >`select * from audit_heads for no key update skip locked`;
      return chain.isGenuine(head) && work(tx, head);
    });
  }
}

function sealedAfter(tx: Transaction, seq: number): Promise<SealedEntry[]> {
  return tx.$queryRaw`select seq, mac, at, audit_text(e) as text from audit_entries e where seq > ${seq} order by seq limit ${batch}`;
}
