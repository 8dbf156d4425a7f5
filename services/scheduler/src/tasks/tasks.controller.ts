import { Controller } from '@nestjs/common';
import { type CallContext, Handle } from '@tenon/bus';
import {
  agents,
  cancelTask,
  createTask,
  defaultChecksOf,
  getTask,
  getTaskCapabilities,
  type InputOf,
  listTasks,
  notFound,
  projects,
  ProjectSpec,
  readTaskArtifact,
  type Reply,
} from '@tenon/contracts';
import { ConfigsStore } from '@tenon/tenancy';
import { Artifacts } from './artifacts.ts';
import { TasksService } from './tasks.service.ts';

@Controller()
export class TasksController {
  constructor(
    private readonly tasks: TasksService,
    private readonly artifacts: Artifacts,
    private readonly configs: ConfigsStore,
  ) {}

  @Handle(createTask)
  create({ caller, body }: InputOf<typeof createTask>): Reply<typeof createTask> {
    return this.tasks.submit(caller, body);
  }

  @Handle(listTasks)
  list({ caller, query }: InputOf<typeof listTasks>): Reply<typeof listTasks> {
    return this.tasks.list(caller, query);
  }

  @Handle(getTask)
  get({ caller, params, query }: InputOf<typeof getTask>, { signal }: CallContext): Reply<typeof getTask> {
    return this.tasks.wait(caller, params.id, query.wait, signal);
  }

  @Handle(cancelTask)
  cancel({ caller, params }: InputOf<typeof cancelTask>): Reply<typeof cancelTask> {
    return this.tasks.cancel(caller, params.id);
  }

  @Handle(readTaskArtifact)
  read(request: InputOf<typeof readTaskArtifact>): Reply<typeof readTaskArtifact> {
    return this.artifacts.read(request);
  }

  /** A project that does not exist reads as one without checks, so that a client learns why tasks are refused. */
  @Handle(getTaskCapabilities)
  async describe({ caller, query }: InputOf<typeof getTaskCapabilities>): Reply<typeof getTaskCapabilities> {
    const config = await this.configs.latest(caller.tenant);
    const project = config.all(projects).get(query.project) ?? ProjectSpec.parse({});
    const { model, limits } = config.all(agents).get(project.agent) ?? notFound('agent', project.agent);
    const checks = Object.keys(project.checks);
    return {
      project: query.project,
      projects: [...config.all(projects).keys()],
      model: model ?? config.settings.models.default,
      checks,
      default_checks: defaultChecksOf(project),
      require_checks: !project.allow_drafts,
      checks_configured: checks.length > 0,
      max_turns: limits.max_steps,
      max_task_seconds: project.max_task_seconds,
      max_repair_attempts: project.max_repair_attempts,
      max_output_tokens: limits.max_output_tokens,
      max_context_chars: null,
      request_timeout_seconds: null,
      reasoning_effort: null,
      temperature: null,
      endpoint_concurrency: null,
      writes_original: false,
      isolation: 'The worker edits a copy. Its commands and the checks run in the executor’s sandbox.',
    };
  }
}
