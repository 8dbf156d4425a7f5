import { v7 } from 'uuid';
import { z } from 'zod';

/** Ids sort by creation time, so that an id serves as a list's cursor. */
export function newId(prefix: string): string {
  return `${prefix}_${v7().replaceAll('-', '')}`;
}

export const Id = z.string().min(1).max(256);

export const Name = z
  .string()
  .regex(
    /^[A-Za-z0-9][\w.-]{0,63}$/,
    'Use 1 to 64 letters, digits, ".", "_" or "-", starting with a letter or digit',
  );

export const Timestamp = z.iso.datetime({ offset: true });

export const ById = z.object({ id: Id });
export const ByName = z.object({ name: Name });
