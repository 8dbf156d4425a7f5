import type { Bus } from '@tenon/bus';
import { archiveConversations, hasCode } from '@tenon/contracts';
import type { TenantConfig } from '@tenon/tenancy';
import type { ClaimedLaunch, Ending, Progress } from '../launches/launch.ts';
import { nextAfter } from './timing.ts';

const hourMs = 3_600_000;

/** The 04:00 before a planned one, which is 23 or 25 hours earlier when the clocks have changed. */
export function archiveBefore(planned: number, timezone: string): number {
  return nextAfter({ cron: '0 4 * * *', timezone }, planned - 26 * hourMs) ?? planned - 24 * hourMs;
}

/** Has the memory service sum up the day that ended at the planned time. A repeat does only what is missing. */
export async function archiveMemories(
  bus: Bus,
  { plan }: ClaimedLaunch,
  config: TenantConfig,
): Promise<Ending | Progress> {
  const to = String(plan.facts.planned_at);
  const from = new Date(archiveBefore(Date.parse(to), config.settings.timezone)).toISOString();
  try {
    const day = { tenant: config.id, from, to };
    const { archived } = await bus.call(archiveConversations, day, { timeoutMs: plan.deadline_ms });
    return { status: 'completed', output: `Conversations archived: ${archived}.` };
  } catch (error) {
    // Tomorrow's archive would not cover today, so a provider's outage is waited out.
    if (hasCode(error, 'provider_error')) return { status: 'running', again_ms: hourMs / 6 };
    throw error;
  }
}
