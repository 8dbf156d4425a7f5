import { Controller } from '@nestjs/common';
import { Bus, Handle } from '@tenon/bus';
import {
  accessChanged,
  getSettings,
  type InputOf,
  patchSettings,
  qualifyModel,
  type Reply,
  Settings,
  settingsKind,
  settingsName,
  validate,
} from '@tenon/contracts';
import { ConfigsStore, DocumentsStore, withoutStamp } from '@tenon/tenancy';
import mergePatch from 'json-merge-patch';

@Controller()
export class SettingsController {
  constructor(
    private readonly configs: ConfigsStore,
    private readonly documents: DocumentsStore,
    private readonly bus: Bus,
  ) {}

  @Handle(getSettings)
  async get({ caller }: InputOf<typeof getSettings>): Reply<typeof getSettings> {
    return withoutStamp((await this.configs.latest(caller.tenant)).settings);
  }

  @Handle(patchSettings)
  async patch({ caller, body }: InputOf<typeof patchSettings>): Reply<typeof patchSettings> {
    const patch = await this.withQualifiedModels(caller.tenant, body);
    const { value } = await this.documents.update(
      settingsKind,
      { caller, params: { name: settingsName } },
      (current) => validate(Settings, mergePatch.apply(structuredClone(current ?? {}), patch), 'body'),
    );
    if ('allowed_origins' in body || 'user_limits' in body)
      this.bus.publish(accessChanged, { tenant: caller.tenant });
    return withoutStamp(value);
  }

  private async withQualifiedModels(tenant: string, patch: Record<string, unknown>): Promise<object> {
    if (typeof patch.models !== 'object' || patch.models === null) return patch;
    const models = structuredClone(patch.models) as Record<string, unknown>;
    for (const [role, model] of Object.entries(models)) {
      if (typeof model === 'string')
        models[role] = await this.bus.call(qualifyModel, { tenant, model, field: `models.${role}` });
    }
    return { ...patch, models };
  }
}
