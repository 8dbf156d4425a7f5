import { pause } from '@tenon/runtime';

/** Far beyond any recovery, also on a loaded machine. It only turns a hang into an error. */
const patienceMs = 180_000;

/** Repeats a look until it finds something. */
export async function until<Found>(
  what: string,
  look: (patience: AbortSignal) => Promise<Found | undefined | false> | Found | undefined | false,
  everyMs: number = 250,
): Promise<Found> {
  const patience = AbortSignal.timeout(patienceMs);
  while (!patience.aborted) {
    const found = await look(patience);
    if (found) return found;
    await pause(everyMs);
  }
  throw new Error(`Gave up waiting until ${what}.`);
}
