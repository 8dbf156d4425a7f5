import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import { type InputOf, listAudit, type Reply } from '@tenon/contracts';
import { AuditStore } from './audit.store.ts';

@Controller()
export class AuditController {
  constructor(private readonly audit: AuditStore) {}

  @Handle(listAudit)
  list({ caller, query }: InputOf<typeof listAudit>): Reply<typeof listAudit> {
    return this.audit.list(caller.tenant, query);
  }
}
