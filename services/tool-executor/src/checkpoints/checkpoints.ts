import { existsSync } from 'node:fs';
import { readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import {
  type InputOf,
  messageOf,
  type restoreWorkspace,
  TenonError,
  type WorkspaceRef,
} from '@tenon/contracts';
import { KeyedQueue, log } from '@tenon/runtime';
import { Sandbox } from '@tenon/sandbox';
import { Volume } from '../workspaces/volume.ts';
import { takeInventory } from './inventory.ts';
import { emptyTree, ShadowGit } from './shadow-git.ts';

/** For each workspace. They expire in batches, since freeing their space takes a while. */
const kept = { atLeast: 100, atMost: 120 };

interface Snapshot {
  tree: string;
  large: string[];
  fingerprint: string;
}

/** The files as they were before a session's event `seq`, or why they cannot be had. */
type Checkpoint = { session: string; seq: number } & (Snapshot | { missing: string });

type SessionRef = WorkspaceRef & { session: string };

function isSaved(checkpoint: Checkpoint): checkpoint is Checkpoint & Snapshot {
  return 'tree' in checkpoint;
}

/** Saves a workspace's files before a run's first change, and puts them back. */
@Injectable()
export class Checkpoints {
  private readonly queue = new KeyedQueue();

  constructor(
    private readonly volume: Volume,
    private readonly sandbox: Sandbox,
  ) {}

  /** Files that cannot be saved do not stop the run. A rewind to them says why it is refused. */
  save(ref: SessionRef, seq: number): Promise<void> {
    return this.inTurn(ref, async (folder, all) => {
      const { session } = ref;
      if (all.some((each) => each.session === session && each.seq === seq)) return;
      const files = await this.snapshot(folder, all).catch((error: unknown) => ({
        missing: messageOf(error),
      }));
      await this.write(folder, [...all, { session, seq, ...files }]);
    });
  }

  /** The first checkpoint after an event shows the files as they were at that event. With none, they still are. */
  restore(request: InputOf<typeof restoreWorkspace>, stopCommands: () => Promise<void>): Promise<number> {
    const { session, to_seq, seq } = request;
    return this.inTurn(request, async (folder, all) => {
      const own = all.filter((each) => each.session === session);
      const target = own.find((each) => each.seq > to_seq);
      if (!target) return 0;
      if (!isSaved(target)) throw refusal(target.missing);
      await stopCommands();
      try {
        const current = await this.snapshot(folder, all);
        // One is there already if this rewind was interrupted, and it has the files from before that.
        const next = own.some((each) => each.seq === seq) ? all : [...all, { session, seq, ...current }];
        await this.write(folder, next, { expire: false });
        const git = new ShadowGit(this.sandbox, folder);
        return await git.checkOut(current.tree, target.tree, [...current.large, ...target.large]);
      } catch (error) {
        throw refusal(messageOf(error));
      }
    });
  }

  forget(ref: SessionRef): Promise<void> {
    return this.inTurn(ref, async (folder, all) => {
      const others = all.filter(({ session }) => session !== ref.session);
      if (others.length < all.length) await this.write(folder, others, { prune: true });
    });
  }

  private inTurn<T>(ref: WorkspaceRef, work: (folder: string, all: Checkpoint[]) => Promise<T>): Promise<T> {
    const folder = this.volume.folderOf(ref);
    const file = join(folder, 'checkpoints.json');
    return this.queue.run(folder, async () =>
      work(folder, existsSync(file) ? (JSON.parse(await readFile(file, 'utf8')) as Checkpoint[]) : []),
    );
  }

  /** Git is not started for a workspace that is empty or unchanged. */
  private async snapshot(folder: string, all: Checkpoint[]): Promise<Snapshot> {
    const { paths, large, fingerprint } = await takeInventory(join(folder, 'workspace'));
    const known =
      paths.length === 0
        ? emptyTree
        : all.filter(isSaved).find((each) => each.fingerprint === fingerprint)?.tree;
    return { large, fingerprint, tree: known ?? (await new ShadowGit(this.sandbox, folder).snapshot(paths)) };
  }

  private async write(
    folder: string,
    all: Checkpoint[],
    { expire = true, prune = false } = {},
  ): Promise<void> {
    const expires = expire && all.filter(isSaved).length > kept.atMost;
    const next = expires ? expireOldest(all) : all;
    await writeFile(join(folder, 'checkpoints.new'), JSON.stringify(next), { flush: true });
    await rename(join(folder, 'checkpoints.new'), join(folder, 'checkpoints.json'));
    if (!expires && !prune) return;
    const trees = next.filter(isSaved).map(({ tree }) => tree);
    await new ShadowGit(this.sandbox, folder)
      .keepOnly(trees)
      .catch((err: unknown) => log.warn({ err }, 'pruning checkpoints failed'));
  }
}

/** Each session's last expired checkpoint stays as a marker, or a rewind would silently take a later one. */
function expireOldest(all: Checkpoint[]): Checkpoint[] {
  const lastExpired = new Map(all.slice(0, -kept.atLeast).map(({ session, seq }) => [session, seq]));
  const missing = `only a workspace’s last ${kept.atLeast} checkpoints are kept`;
  return [
    ...Array.from(lastExpired, ([session, seq]) => ({ session, seq, missing })),
    ...all.slice(-kept.atLeast),
  ];
}

function refusal(reason: string): TenonError {
  return new TenonError(
    'conflict',
    `The files cannot be put back: ${reason}. With "restore": "conversation", they are left as they are.`,
  );
}
