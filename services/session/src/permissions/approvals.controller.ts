import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import { decideApproval, getApproval, type InputOf, listApprovals, type Reply } from '@tenon/contracts';
import { ApprovalsService } from './approvals.service.ts';
import { ApprovalsStore } from './approvals.store.ts';

@Controller()
export class ApprovalsController {
  constructor(
    private readonly approvals: ApprovalsService,
    private readonly store: ApprovalsStore,
  ) {}

  @Handle(listApprovals)
  list({ caller, query }: InputOf<typeof listApprovals>): Reply<typeof listApprovals> {
    return this.store.list(caller, query);
  }

  @Handle(getApproval)
  get({ caller, params }: InputOf<typeof getApproval>): Reply<typeof getApproval> {
    return this.store.get(caller, params.id);
  }

  @Handle(decideApproval)
  decide({ caller, params, body }: InputOf<typeof decideApproval>): Reply<typeof decideApproval> {
    return this.approvals.decide(caller, params.id, body);
  }
}
