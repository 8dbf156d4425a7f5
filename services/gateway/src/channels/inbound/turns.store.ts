import { Injectable } from '@nestjs/common';
import type { ChannelSpec, Document, InputPart, Owner } from '@tenon/contracts';
import { acrossOwners, Database, type Prisma, type Rows, type Transaction } from '@tenon/database';
import { sha256 } from '@tenon/runtime';
import type { Inbound } from '../line.ts';
import { admit, type Admission } from './senders.store.ts';

/** Far longer than any platform goes on repeating an event. */
const rememberedDays = 7;

/** What has been done for a turn, so that the next holder does not do it again. */
export interface Progress extends Admission {
  commanded?: boolean;
  session_id?: string;
  input?: InputPart[];
}

export interface Turn {
  tenant_id: string;
  id: string;
  event: Inbound;
  progress: Progress;
}

/** Each event that a platform sent, from its arrival until it has been answered. */
@Injectable()
export class TurnsStore {
  constructor(private readonly database: Database) {}

  findChannel(path: string): Promise<{ tenant: string; name: string; config_version: number } | null> {
    return this.database.lookup('channel_at_path', { path });
  }

  /** False for a repeat, and for what was not meant for the bot. */
  add(tenant_id: string, channel: Document<ChannelSpec>, event: Inbound): Promise<boolean> {
    const id = sha256(JSON.stringify([channel.name, event.id]));
    return this.database.transaction(acrossOwners(tenant_id), async (tx) => {
      const admission = await admit(tx, tenant_id, channel, event);
      if (!admission) return false;
      const owner: Owner = admission.user === undefined ? 'tenant' : `user:${admission.user}`;
      const { count } = await tx.channelTurn.createMany({
        data: { tenant_id, id, owner, channel: channel.name, event: json(event), progress: json(admission) },
        skipDuplicates: true,
      });
      return count > 0;
    });
  }

  /** Oldest first. */
  async open(tenant: string, channel: string, except: string[]): Promise<Turn[]> {
    const where = { channel, ended_at: null, id: { notIn: except } };
    const rows = await this.in(tenant, (tx) =>
      tx.channelTurn.findMany({ where, orderBy: { created_at: 'asc' } }),
    );
    return rows.map(toTurn);
  }

  /** The open turn in whose reply a message was posted. */
  ofPost(tenant: string, channel: string, post: string): Promise<Turn | undefined> {
    return this.in(tenant, async (tx) => {
      const id = (await tx.channelPost.findFirst({ where: { id: post } }))?.turn_id;
      const row = id && (await tx.channelTurn.findFirst({ where: { id, channel, ended_at: null } }));
      return row ? toTurn(row) : undefined;
    });
  }

  async note(turn: Turn, progress: Partial<Progress>): Promise<void> {
    turn.progress = { ...turn.progress, ...progress };
    await this.update(turn, { progress: json(turn.progress) });
  }

  /** What was said is the session's to keep from here on. */
  end(turn: Turn): Promise<void> {
    return this.update(turn, { ended_at: new Date(), event: {}, progress: {} });
  }

  prune(): Promise<void> {
    return this.database.lookup('prune_channels', { days: rememberedDays });
  }

  private async update(
    { tenant_id, id }: Turn,
    data: Prisma.ChannelTurnUpdateManyMutationInput,
  ): Promise<void> {
    await this.in(tenant_id, (tx) => tx.channelTurn.updateMany({ where: { id, ended_at: null }, data }));
  }

  private in<T>(tenant: string, work: (tx: Transaction) => Promise<T>): Promise<T> {
    return this.database.transaction(acrossOwners(tenant), work);
  }
}

function json(value: object): Prisma.InputJsonObject {
  return value as Prisma.InputJsonObject;
}

function toTurn(row: Rows.ChannelTurn): Turn {
  return row as unknown as Turn;
}
