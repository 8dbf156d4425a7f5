import { messageOf } from '@tenon/contracts';
import { log } from '@tenon/runtime';
import type { Judged } from './judge.ts';

/**
 * Starts work that the run neither waits for nor fails by, and that goes on after it has ended.
 * It gets a signal of its own: the run's also aborts when a renewal of its lease finds it just ended.
 */
export function aside(run: Judged, work: (run: Judged) => Promise<unknown>): void {
  const { id, session, caller, config, agent, options } = run;
  work({ id, session, caller, config, agent, options, signal: AbortSignal.timeout(600_000) }).catch(
    (error: unknown) => log.warn({ run: id, cause: messageOf(error) }, 'gave up work beside a run'),
  );
}
