import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import {
  cancelWorkflowRun,
  createWorkflowRun,
  getWorkflowRun,
  type InputOf,
  listWorkflowRuns,
  type Reply,
  startWorkflow,
  workflows,
  type WorkflowStart,
} from '@tenon/contracts';
import { ConfigsStore, DocumentsStore } from '@tenon/tenancy';
import { checkWorkflow } from './check-workflow.ts';
import { WorkflowRuns } from './workflow-runs.ts';

@Controller()
export class WorkflowsController {
  constructor(
    private readonly documents: DocumentsStore,
    private readonly configs: ConfigsStore,
    private readonly runs: WorkflowRuns,
  ) {}

  @Handle(workflows.put)
  async put(request: InputOf<typeof workflows.put>): Reply<typeof workflows.put> {
    await checkWorkflow(await this.configs.latest(request.caller.tenant), request.body);
    return this.documents.put(workflows, request, request.body);
  }

  @Handle(createWorkflowRun)
  createRun(request: InputOf<typeof createWorkflowRun>): Reply<typeof createWorkflowRun> {
    return this.runs.start(request);
  }

  @Handle(startWorkflow)
  startForAgent(request: WorkflowStart): Reply<typeof startWorkflow> {
    return this.runs.start(request);
  }

  @Handle(getWorkflowRun)
  getRun({ caller, params }: InputOf<typeof getWorkflowRun>): Reply<typeof getWorkflowRun> {
    return this.runs.get(caller, params.id);
  }

  @Handle(listWorkflowRuns)
  listRuns({ caller, query }: InputOf<typeof listWorkflowRuns>): Reply<typeof listWorkflowRuns> {
    return this.runs.list(caller, query);
  }

  @Handle(cancelWorkflowRun)
  cancelRun({ caller, params }: InputOf<typeof cancelWorkflowRun>): Reply<typeof cancelWorkflowRun> {
    return this.runs.cancel(caller, params.id);
  }
}
