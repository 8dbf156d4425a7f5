import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import { type InputOf, listAudit, type AuditVerdict, type Reply, verifyAudit } from '@tenon/contracts';
import { Respond } from '../http/respond.ts';
import { AuditStore } from './audit.store.ts';
import { Sealer } from './sealer.ts';

@Controller()
export class AuditController {
  constructor(
    private readonly audit: AuditStore,
    private readonly sealer: Sealer,
  ) {}

  /** At the edge, since a long chain takes longer than a bus call may. */
  @Respond(verifyAudit)
  verify({ caller }: InputOf<typeof verifyAudit>): Promise<AuditVerdict> {
    return this.sealer.verify(caller.tenant);
  }

  @Handle(listAudit)
  list({ caller, query }: InputOf<typeof listAudit>): Reply<typeof listAudit> {
    return this.audit.list(caller.tenant, query);
  }
}
