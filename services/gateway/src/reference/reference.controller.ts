import { Controller } from '@nestjs/common';
import { allRoutes, getOpenApi } from '@tenon/contracts';
import { Respond } from '../http/respond.ts';
import { toOpenApi } from './openapi.ts';

@Controller()
export class ReferenceController {
  private document?: Record<string, unknown>;

  @Respond(getOpenApi)
  openApi(): Record<string, unknown> {
    return (this.document ??= toOpenApi(allRoutes));
  }
}
