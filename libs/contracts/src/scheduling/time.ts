import { z } from 'zod';

const unitMs: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export function durationMs(duration: string | number): number {
  if (typeof duration === 'number') return duration * 1000;
  const parts = [...duration.matchAll(/(\d+)([smhd])/g)];
  return parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (unitMs[unit] ?? 0), 0);
}

export function durationUpTo(longest: string): z.ZodType<string | number> {
  return z
    .union([
      z.string().regex(/^(\d{1,9}[smhd]){1,4}$/, {
        error: 'Expected a duration such as 30s, 15m, 1h30m or 7d',
        abort: true,
      }),
      z.int().describe('Seconds.'),
    ])
    .refine((duration) => durationMs(duration) >= 1000 && durationMs(duration) <= durationMs(longest), {
      error: `Use a duration from 1s to ${longest}`,
    });
}

/** A bare offset is refused: it would not follow the clock changes that its user expects. */
function isZone(timeZone: string): boolean {
  try {
    return /^[a-z]/i.test(new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone);
  } catch {
    return false;
  }
}

export const TimeZone = z
  .string()
  .max(64)
  // Asking Intl loads its data, which a tenant that has set no zone should not pay for.
  .refine((zone) => zone === 'UTC' || isZone(zone), 'Expected an IANA time zone, such as Europe/Berlin');
