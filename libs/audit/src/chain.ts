import { createHmac } from 'node:crypto';
import type { Rows } from '@tenon/database';

export type Link = { seq: number; mac: string };

/** One tenant's audit chain. Its key comes from the master key, which the database never sees. */
export class AuditChain {
  readonly #key: Buffer;

  constructor(
    private readonly tenant: string,
    dataKey: { derive(purpose: string): Buffer },
  ) {
    this.#key = dataKey.derive('audit chain');
  }

  next(previous: Link, text: string): Link {
    return { seq: previous.seq + 1, mac: this.sign('entry', previous.seq, previous.mac, text) };
  }

  /** Made with the tenant, so that a missing head always means tampering. */
  emptyHead(): Rows.AuditHead {
    return this.head({ seq: 0, mac: '' }, { seq: 0, mac: '' });
  }

  head(last: Link, anchor: Link): Rows.AuditHead {
    const signature = this.sign('head', last.seq, last.mac, anchor.seq, anchor.mac);
    return {
      tenant_id: this.tenant,
      seq: last.seq,
      mac: last.mac,
      anchor_seq: anchor.seq,
      anchor_mac: anchor.mac,
      signature,
    };
  }

  isGenuine(head: Rows.AuditHead | null | undefined): head is Rows.AuditHead {
    return head != null && this.head(head, anchorOf(head)).signature === head.signature;
  }

  private sign(...fields: (string | number)[]): string {
    return createHmac('sha256', this.#key)
      .update(JSON.stringify([this.tenant, ...fields]))
      .digest('hex');
  }
}

export function anchorOf(head: Rows.AuditHead): Link {
  return { seq: head.anchor_seq, mac: head.anchor_mac };
}
