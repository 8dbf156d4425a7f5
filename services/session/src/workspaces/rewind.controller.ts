import { Controller } from '@nestjs/common';
import { Bus, Handle } from '@tenon/bus';
import { type InputOf, type Reply, restoreWorkspace, rewindSession } from '@tenon/contracts';
import { Feed } from '../runs/feed.ts';
import { rewindTarget } from './rewind-target.ts';
import { RewindStore } from './rewind.store.ts';
import { locate } from './workspaces.service.ts';

@Controller()
export class RewindController {
  constructor(
    private readonly store: RewindStore,
    private readonly feed: Feed,
    private readonly bus: Bus,
  ) {}

  /** Files go first. If the event is then lost, the same request mends it, and can still be undone. */
  @Handle(rewindSession)
  async rewind({ caller, params: { id }, body }: InputOf<typeof rewindSession>): Reply<typeof rewindSession> {
    const event = await this.store.rewind(caller, id, async ({ last_seq, workspace: row, milestones }) => {
      const to_seq = rewindTarget(body, milestones, last_seq);
      const workspace = body.restore !== 'conversation' && row && locate(caller.tenant, row);
      const files_changed = workspace
        ? await this.bus.call(
            restoreWorkspace,
            { ...workspace.ref, session: id, to_seq, seq: last_seq + 1 },
            workspace.at,
          )
        : 0;
      return { to_seq: body.restore === 'files' ? null : to_seq, files_changed };
    });
    this.feed.stored(caller.tenant, [event]);
    return event;
  }
}
