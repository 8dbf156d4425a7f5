import { z } from 'zod';

/** As much of Alertmanager's webhook, version 4, as is needed. The rest passes through. */
export const AlertGroup = z.looseObject({
  groupKey: z.string(),
  alerts: z.array(
    z.looseObject({ fingerprint: z.string(), startsAt: z.string(), status: z.enum(['firing', 'resolved']) }),
  ),
});
export type AlertGroup = z.infer<typeof AlertGroup>;

type Alert = AlertGroup['alerts'][number];

/** Alertmanager sends no delivery id, and repeats a group's alerts for as long as they fire. */
export function alertKey({ groupKey }: AlertGroup, { fingerprint, startsAt, status }: Alert): string {
  return JSON.stringify([groupKey, fingerprint, startsAt, status]);
}

/** The later word on an alert replaces the earlier. */
export function mergeAlerts(earlier: AlertGroup, later: AlertGroup): AlertGroup {
  const alerts = [...earlier.alerts, ...later.alerts];
  const latest = new Map(alerts.map((alert) => [`${alert.fingerprint} ${alert.startsAt}`, alert]));
  return { ...later, alerts: [...latest.values()] };
}
