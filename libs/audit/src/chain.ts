import { createHmac } from 'node:crypto';
import type { Rows } from '@tenon/database';

export type Link = { seq: number; mac: string };

export interface Sealed extends Link {
  text: string;
  redaction: string | null;
}

/** One tenant's audit chain. Its key comes from the tenant's data key, which the database never sees unwrapped. */
export class AuditChain {
  readonly #key: Buffer;

  constructor(
    private readonly tenant: string,
    dataKey: { derive(purpose: string): Buffer },
    /** The id that the chain began under, if the tenant was imported. */
    private readonly origin: string = tenant,
  ) {
    this.#key = dataKey.derive('audit chain');
  }

  next(previous: Link, text: string): Link {
    return { seq: previous.seq + 1, mac: this.sign('entry', previous.seq, previous.mac, text) };
  }

  /** Stands in for a MAC whose text has been erased. The MAC stays, so later links and the head do not change. */
  redaction({ seq, mac }: Link, text: string): string {
    return this.sign('redaction', seq, mac, text);
  }

  follows(previous: Link, entry: Sealed): boolean {
    if (entry.seq !== previous.seq + 1) return false;
    if (entry.redaction !== null) return this.redaction(entry, entry.text) === entry.redaction;
    return this.next(previous, entry.text).mac === entry.mac;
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
      .update(JSON.stringify([this.origin, ...fields]))
      .digest('hex');
  }
}

export function anchorOf(head: Rows.AuditHead): Link {
  return { seq: head.anchor_seq, mac: head.anchor_mac };
}
