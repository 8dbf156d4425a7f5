import { type Caller, TenonError } from '@tenon/contracts';
import { log } from '@tenon/runtime';
import type { Subject } from './access.store.ts';
import { expired, type Identity } from './identities.ts';

/** How many streams one sweep checks although nothing was announced. It bounds what idle streams cost. */
export const sweptAtOnce = 250;

/** So that suspending a tenant with thousands of streams does not take every database connection. */
const identifiedAtOnce = 4;

const longestTimerMs = 2 ** 31 - 1;

export interface OpenStream {
  caller: Caller;
  identify(): Promise<Identity>;
  revoke(error: TenonError): void;
}

interface Watched extends OpenStream {
  /** Missing while it is not known how the credential stands. */
  mark?: string;
  expiry?: NodeJS.Timeout;
}

/**
 * Ends the streams whose credential no longer stands. An expiry is a timer. Any other change moves a mark
 * in Postgres, and one query compares many: those that a broadcast points to, and the others in turn.
 */
export class OpenStreams {
  /** The one that was checked longest ago comes first. */
  private readonly all = new Set<Watched>();
  private readonly suspects = new Set<Watched>();
  private readonly unknown = new Set<Watched>();
  private readonly toIdentify = new Set<Watched>();
  private lanes = 0;

  /** `changed` returns the indexes of the subjects whose mark no longer holds. */
  constructor(private readonly changed: (subjects: Subject[]) => Promise<number[]>) {}

  /** Returns what ends the watch. */
  add(stream: OpenStream): () => void {
    const watched = { ...stream };
    this.all.add(watched);
    this.unknown.add(watched);
    return () => void this.drop(watched);
  }

  /** Has the next sweep check the streams of these callers. */
  suspect(concerns: (caller: Caller) => boolean): void {
    for (const watched of this.all) if (concerns(watched.caller)) this.suspects.add(watched);
  }

  revokeAll(error: TenonError): void {
    for (const watched of this.all) this.revoke(watched, error);
  }

  async sweep(): Promise<void> {
    const due = new Set([...this.suspects, ...this.all.values().take(sweptAtOnce)]);
    const marked = [...due].filter(({ mark }) => mark !== undefined);
    for (const watched of marked) this.suspects.delete(watched);
    try {
      const changed = marked.length > 0 ? await this.changed(marked.map(toSubject)) : [];
      for (const watched of changed.flatMap((index) => marked[index] ?? [])) this.unknown.add(watched);
    } catch (error) {
      for (const watched of marked) if (this.all.has(watched)) this.suspects.add(watched);
      throw error;
    }
    for (const watched of due) if (this.all.delete(watched)) this.all.add(watched);

    for (const watched of this.unknown) {
      watched.mark = undefined;
      this.toIdentify.add(watched);
    }
    this.unknown.clear();
    // Not awaited: one slow issuer must not hold up the sweep.
    while (this.lanes < Math.min(identifiedAtOnce, this.toIdentify.size)) void this.identifyInTurn();
  }

  private async identifyInTurn(): Promise<void> {
    this.lanes++;
    for (const watched of this.toIdentify) {
      this.toIdentify.delete(watched);
      await watched.identify().then(
        (identity) => this.compare(watched, identity),
        (error: unknown) => this.failed(watched, error),
      );
    }
    this.lanes--;
  }

  private compare(watched: Watched, { caller, expiresAt, access }: Identity): void {
    if (!this.all.has(watched)) return;
    const before = watched.caller;
    const same = (['tenant', 'role', 'user'] as const).every((field) => before[field] === caller[field]);
    if (!same || before.groups.some((group) => !caller.groups.includes(group)))
      return this.revoke(
        watched,
        new TenonError('forbidden', 'The user’s role or groups have changed. Reconnect.'),
      );

    watched.mark = access?.mark;
    clearTimeout(watched.expiry);
    const left = expiresAt - Date.now();
    if (left < longestTimerMs)
      watched.expiry = setTimeout(() => this.revoke(watched, expired()), Math.max(left, 0));
  }

  /** An outage revokes nothing. */
  private failed(watched: Watched, err: unknown): void {
    if (err instanceof TenonError && err.code !== 'unavailable') return this.revoke(watched, err);
    log.debug({ err }, 'could not check an open stream');
    if (this.all.has(watched)) this.unknown.add(watched);
  }

  private revoke(watched: Watched, error: TenonError): void {
    if (this.drop(watched)) watched.revoke(error);
  }

  private drop(watched: Watched): boolean {
    clearTimeout(watched.expiry);
    for (const set of [this.suspects, this.unknown, this.toIdentify]) set.delete(watched);
    return this.all.delete(watched);
  }
}

function toSubject({ caller: { tenant, key, user }, mark = '' }: Watched): Subject {
  return { tenant, key, user, mark };
}
