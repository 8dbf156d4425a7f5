import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import { accessChanged } from '@tenon/contracts';
import { ConfigsStore, type TenantConfig } from '@tenon/tenancy';
import { BudgetsStore } from '../usage/budgets.store.ts';
import { Catalogue } from './catalogue.ts';
import { OffersStore } from './offers.store.ts';

/** One catalogue for each version of a tenant's configuration. Offers and budgets change that version too. */
@Injectable()
export class Catalogues implements OnModuleInit {
  private readonly built = new WeakMap<TenantConfig, Promise<Catalogue>>();
  /** A run keeps the version that it began with, but a new budget or a suspension must bind its next call. */
  private readonly changed = new Set<string>();

  constructor(
    private readonly configs: ConfigsStore,
    private readonly offers: OffersStore,
    private readonly budgets: BudgetsStore,
    private readonly bus: Bus,
  ) {}

  onModuleInit(): void {
    this.bus.subscribe(accessChanged, ({ tenant }) => this.changed.add(tenant));
  }

  /** At this version or a later one. Without a version, the latest, which costs a round trip. */
  async at(tenant: string, version?: number): Promise<Catalogue> {
    const config = await (this.changed.delete(tenant) || version === undefined
      ? this.configs.latest(tenant)
      : this.configs.at(tenant, version));
    const catalogue = this.built.get(config) ?? this.build(config);
    this.built.set(config, catalogue);
    return catalogue;
  }

  private async build(config: TenantConfig): Promise<Catalogue> {
    try {
      const [offers, hasMemberBudgets] = await Promise.all([
        this.offers.madeTo(config.id),
        this.budgets.anyForMembers(config.id),
      ]);
      return new Catalogue(config, offers, hasMemberBudgets);
    } catch (error) {
      this.built.delete(config);
      throw error;
    }
  }
}
