import { Controller } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import { getLiveness, getReadiness, ping, TenonError } from '@tenon/contracts';
import { Database } from '@tenon/database';
import { Respond } from '../http/respond.ts';

@Controller()
export class HealthController {
  constructor(
    private readonly bus: Bus,
    private readonly database: Database,
  ) {}

  @Respond(getLiveness)
  live(): { status: 'ok' } {
    if (this.bus.closed) throw new TenonError('unavailable', 'NATS has closed the connection for good.');
    return { status: 'ok' };
  }

  @Respond(getReadiness)
  async ready(): Promise<{ status: 'ok' }> {
    const pings = (['session', 'model-router'] as const).map((service) =>
      this.bus.call(ping(service), null, { timeoutMs: 2000 }),
    );
    await Promise.all([this.database.ping(), ...pings]);
    return { status: 'ok' };
  }
}
