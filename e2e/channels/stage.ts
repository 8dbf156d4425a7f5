import type { Json, TenantOptions, TestTenant, TestTenon } from '@tenon/testing';
import { afterAll } from 'vitest';
import { dingtalkApp, FakeDingTalk } from './fake-dingtalk.ts';
import { FakeSlack, slackTokens } from './fake-slack.ts';
import { type Platform, until } from './platform.ts';

export interface StageOptions extends TenantOptions {
  /** Merged into the channel `chat`, and into the settings of its kind. */
  channel?: object;
  settings?: object;
}

interface Stage extends TestTenant {
  inlet: string;
  /** Waits until all that the platform sent has been answered. */
  settled(this: void): Promise<unknown>;
  status(this: void): Promise<Json>;
}

/** Makes tenants that each have a platform of their own, and a channel `chat` to it. */
export function useStages(tenon: TestTenon): {
  withSlack(this: void, options?: StageOptions, slack?: FakeSlack): Promise<Stage & { slack: FakeSlack }>;
  withDingTalk(
    this: void,
    options?: StageOptions,
    ding?: FakeDingTalk,
  ): Promise<Stage & { ding: FakeDingTalk }>;
} {
  const platforms: Platform[] = [];
  afterAll(() => platforms.forEach((platform) => platform.close()));

  async function stage(platform: Platform, options: StageOptions, spec: () => object): Promise<Stage> {
    await platform.start();
    platforms.push(platform);
    const tenant = await tenon.tenant({ ...options, tenant: { egress_allow: [platform.host] } });
    const { path } = await tenant.admin.put('/v1/channels/chat', { ...spec(), ...options.channel });
    const open = 'select id from channel_turns where tenant_id = $1 and ended_at is null';
    return {
      ...tenant,
      inlet: tenon.url + path,
      settled: () => until(async () => (await tenon.sql(open, [tenant.id])).length === 0),
      status: () => tenant.admin.get('/v1/channels/chat/status'),
    };
  }

  return {
    async withSlack(options = {}, slack = new FakeSlack()) {
      const spec = (): object => ({
        slack: { ...slackTokens, api_url: `${slack.platform.url}/api`, ...options.settings },
      });
      return { slack, ...(await stage(slack.platform, options, spec)) };
    },
    async withDingTalk(options = {}, ding = new FakeDingTalk()) {
      const spec = (): object => ({
        dingtalk: {
          ...dingtalkApp,
          api_url: ding.platform.url,
          media_url: ding.platform.url,
          ...options.settings,
        },
      });
      return { ding, ...(await stage(ding.platform, options, spec)) };
    },
  };
}
