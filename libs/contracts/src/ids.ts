import { z } from 'zod';

let lastTick = 0;

/** Ids sort by creation time, so that one serves as a list's cursor. Within a process, the order is strict. */
export function newId(prefix: string): string {
  lastTick = Math.max(Date.now() * 1000, lastTick + 1);
  const random = crypto.randomUUID();
  return `${prefix}_${lastTick.toString(36).padStart(11, '0')}${random.slice(0, 8)}${random.slice(-8)}`;
}

/** When `newId` made it. */
export function timeOfId(id: string): Date {
  return new Date(Number.parseInt(id.slice(-27, -16), 36) / 1000);
}

export const Id = z.string().min(1).max(256);

export const Name = z
  .string()
  .regex(
    /^[A-Za-z0-9][\w.-]{0,63}$/,
    'Use 1 to 64 letters, digits, ".", "_" or "-", starting with a letter or digit',
  );

/** An offset can carry a time out of the years that Postgres and RFC 3339 can both write in UTC. */
export const Timestamp = z.iso.datetime({ offset: true, abort: true }).refine((time) => {
  const year = new Date(time).getUTCFullYear();
  return year >= 1 && year <= 9999;
}, 'Expected a time in the years 1 to 9999, in UTC');

export const ById = z.object({ id: Id });
export const ByName = z.object({ name: Name });
