import { Injectable } from '@nestjs/common';
import { anchorOf, type AuditChain, type Link, type Sealed } from '@tenon/audit';
import { callIn, Database, type Rows, tenantOnly, type Transaction } from '@tenon/database';

const batch = 2000;

export interface SealedEntry extends Sealed {
  at: Date;
}

interface PersonalEntry extends Omit<Sealed, 'seq'> {
  id: string;
  seq: number | null;
  previous: string;
  /** Its text without the user's. */
  redacted: string;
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
        if (entry.at >= before || !chain.follows(anchor, entry)) break;
        anchor = entry;
      }
      if (anchor.seq === head.anchor_seq) return false;
      await callIn(tx, 'prune_audit', { through: anchor.seq });
      await tx.auditHead.updateMany({ data: chain.head(head, anchor) });
      return true;
    });
  }

  /** Removes a user's text from entries. One that had been tampered with stays broken. Returns the last id, if more may follow. */
  redact(tenant: string, chain: AuditChain, user: string, after: string): Promise<string | undefined> {
    return this.database.transaction({ tenant, owners: [`user:${user}`] }, async (tx) => {
      await tx.$executeRaw`select from audit_heads for no key update`;
      const entries = await tx.$queryRaw<PersonalEntry[]>`
        select id, seq, mac, redaction, audit_text(e) as text,
          audit_text(jsonb_populate_record(e, jsonb_build_object('details', details - personal_details()))) as redacted,
          coalesce((select mac from audit_entries where seq = e.seq - 1), (select anchor_mac from audit_heads)) as previous
        from audit_entries e
        where id > ${after} and details ?| personal_details() and (
          actor ->> 'user' = ${user} or (starts_with(action, 'user.') and target = ${user})
          or details ->> 'session_id' in (select id from sessions)
        ) order by id limit ${batch}`;
      const redactions = entries.map(({ id, seq, previous, redacted, ...rest }) => {
        if (seq === null) return { id, redaction: null };
        const isGenuine = chain.follows({ seq: seq - 1, mac: previous }, { seq, ...rest });
        return { id, redaction: isGenuine ? chain.redaction({ seq, ...rest }, redacted) : 'broken' };
      });
      await callIn(tx, 'redact_audit', { user, redactions });
      return entries[batch - 1]?.id;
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

  /** Waits for the head, since a skipped pruning is not due again for an hour. Does nothing if it is forged: signing it anew would hide that. */
  private withHead(
    tenant: string,
    chain: AuditChain,
    work: (tx: Transaction, head: Rows.AuditHead) => Promise<boolean>,
  ): Promise<boolean> {
    return this.database.transaction(tenantOnly(tenant), async (tx) => {
      const [head] = await tx.$queryRaw<Rows.AuditHead[]>`select * from audit_heads for no key update`;
      return chain.isGenuine(head) && work(tx, head);
    });
  }
}

function sealedAfter(tx: Transaction, seq: number): Promise<SealedEntry[]> {
  return tx.$queryRaw`select seq, mac, redaction, at, audit_text(e) as text from audit_entries e where seq > ${seq} order by seq limit ${batch}`;
}
