import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import { type DescribedModel, describeModel, hasCode } from '@tenon/contracts';
import { whileUnavailable } from '@tenon/runtime';
import type { TenantConfig } from '@tenon/tenancy';

/** How long a call waits for a router to come back. */
export const routerRestartMs = 60_000;

export type Described = Partial<Pick<DescribedModel, 'ref' | 'context' | 'search_mcp'>>;

/** Knows each model's context window. The router is asked once for each version of a tenant's configuration. */
@Injectable()
export class Windows {
  private readonly known = new WeakMap<TenantConfig, Map<string | null, Described>>();

  constructor(private readonly bus: Bus) {}

  async of(config: TenantConfig, model: string | null, signal: AbortSignal): Promise<Described> {
    const models = this.known.get(config) ?? new Map<string | null, Described>();
    this.known.set(config, models);
    const described = models.get(model) ?? (await this.ask(config, model, signal));
    models.set(model, described);
    return described;
  }

  private async ask(config: TenantConfig, model: string | null, signal: AbortSignal): Promise<Described> {
    const request = { tenant: config.id, config_version: config.version, model };
    try {
      return await whileUnavailable({ forMs: routerRestartMs, signal }, () =>
        this.bus.call(describeModel, request, { signal }),
      );
    } catch (error) {
      // A missing model is for the model call to report.
      if (hasCode(error, 'no_model') || hasCode(error, 'invalid_request')) return {};
      throw error;
    }
  }
}
