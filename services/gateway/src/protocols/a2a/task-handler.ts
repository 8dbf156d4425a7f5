import type {
  AgentCard,
  Artifact,
  ListTasksRequest,
  ListTasksResponse,
  Message,
  SendMessageRequest,
  StreamResponse,
  Task,
  TaskStatus,
} from '@a2a-js/sdk';
import {
  ExtendedAgentCardNotConfiguredError,
  PushNotificationNotSupportedError,
  TaskNotCancelableError,
} from '@a2a-js/sdk/errors';
import type { A2ARequestHandler } from '@a2a-js/sdk/server';
import {
  cancelRun,
  decideApproval,
  emptyRequest,
  endsRun,
  getSession,
  hasEnded,
  Id,
  listRuns,
  notFound,
  type Run,
  TenonError,
  ThreadName,
  validate,
} from '@tenon/contracts';
import { sha256, whileUnavailable } from '@tenon/runtime';
import { z } from 'zod';
import { AgentText } from '../../compatible/agents/agent-text.ts';
import type { AgentVisit } from '../agent-visit.ts';
import { approvalsOf, RunFeed } from '../run-feed.ts';
import { cardOf } from './card.ts';
import { rethrow } from './errors.ts';
import { decisionsOf, workOf } from './messages.ts';
import { answerArtifact, statusOf, taskOf } from './tasks.ts';

interface Found {
  run: Run;
  contextId: string;
}

/** `feed` is missing if the run has ended. */
type Followed = Found & { feed?: RunFeed };

const Listing = z.object({
  contextId: z.string().min(1, 'Tasks are listed by context').pipe(ThreadName),
  pageSize: z.int().min(1).max(100).default(50),
  pageToken: z.coerce.number().int().min(0),
  statusTimestampAfter: z.coerce.date().optional(),
});

const noPush = (): Promise<never> => Promise.reject(new PushNotificationNotSupportedError());

/** A2A's methods. A task is a run, and a context is a thread. */
export class TaskHandler implements A2ARequestHandler {
  readonly createTaskPushNotificationConfig: typeof noPush = noPush;
  readonly getTaskPushNotificationConfig: typeof noPush = noPush;
  readonly listTaskPushNotificationConfigs: typeof noPush = noPush;
  readonly deleteTaskPushNotificationConfig: typeof noPush = noPush;

  constructor(private readonly visit: AgentVisit) {}

  getAgentCard(): Promise<AgentCard> {
    return Promise.resolve(cardOf(this.visit));
  }

  getAuthenticatedExtendedAgentCard(): Promise<AgentCard> {
    return Promise.reject(new ExtendedAgentCardNotConfiguredError());
  }

  async sendMessage(request: SendMessageRequest): Promise<Task> {
    const { run, contextId, feed } = await this.send(request).catch(rethrow);
    if (request.configuration?.returnImmediately) return taskOf(this.visit, run, contextId).catch(rethrow);
    try {
      for await (const news of feed ?? []) if (news.type === 'paused') break;
      return await taskOf(this.visit, await this.read(run.id), contextId);
    } catch (error) {
      return rethrow(error);
    }
  }

  async *sendMessageStream(request: SendMessageRequest): AsyncGenerator<StreamResponse, void, undefined> {
    yield* this.updates(await this.send(request));
  }

  async *resubscribe({ id }: { id: string }): AsyncGenerator<StreamResponse, void, undefined> {
    const followed = await this.follow(await this.find(id));
    if (!followed.feed) throw new TenonError('conflict', `The task "${id}" has ended. Get it instead.`);
    yield* this.updates(followed);
  }

  getTask({ id }: { id: string }): Promise<Task> {
    return this.find(id)
      .then(({ run, contextId }) => taskOf(this.visit, run, contextId))
      .catch(rethrow);
  }

  cancelTask({ id }: { id: string }): Promise<Task> {
    return this.cancel(id).catch(rethrow);
  }

  listTasks(request: ListTasksRequest): Promise<ListTasksResponse> {
    return this.list(request).catch(rethrow);
  }

  private async cancel(id: string): Promise<Task> {
    const { caller, bus, streams, signal } = this.visit;
    const { run, contextId } = await this.find(id);
    if (hasEnded(run) && run.status !== 'cancelled')
      throw new TaskNotCancelableError(`The task has ${run.status}.`);
    const stopping = await bus.call(cancelRun, { ...emptyRequest, caller, params: { id } });
    return taskOf(this.visit, await streams.settled(caller, stopping, signal), contextId);
  }

  private async list(request: ListTasksRequest): Promise<ListTasksResponse> {
    const { caller, bus, agent, threads } = this.visit;
    const { contextId, pageSize, pageToken, statusTimestampAfter } = validate(Listing, request, 'params');
    const id = await threads.store.sessionOf({ caller, agent: agent.name, name: contextId });
    const query = { limit: 500 };
    const runs = id
      ? (await bus.call(listRuns, { ...emptyRequest, caller, params: { id }, query })).data
      : [];
    const matching: Run[] = [];
    for (const run of runs) {
      const { state, timestamp = '' } = statusOf(run, contextId, await approvalsOf(this.visit, run));
      const isOld = statusTimestampAfter && new Date(timestamp) < statusTimestampAfter;
      if (!isOld && state === (request.status || state)) matching.push(run);
    }
    const end = pageToken + pageSize;
    const tasks: Task[] = [];
    for (const run of matching.slice(pageToken, end)) tasks.push(await taskOf(this.visit, run, contextId));
    const totalSize = matching.length;
    return { tasks, pageSize, totalSize, nextPageToken: end < totalSize ? String(end) : '' };
  }

  private async send({ message, configuration }: SendMessageRequest): Promise<Followed> {
    if (!message) throw new TenonError('invalid_request', 'message: it is missing.');
    if (configuration?.taskPushNotificationConfig) return noPush();
    const key = validate(Id, message.messageId, 'messageId');
    if (message.taskId) return this.decide(message);

    const { caller, agent, threads } = this.visit;
    // Made from the message's id, so that a repeat of a first message finds its task.
    const contextId = validate(
      ThreadName,
      message.contextId || `ctx_${sha256(key).slice(0, 32)}`,
      'contextId',
    );
    const thread = { caller, agent: agent.name, name: contextId };
    const request = await threads.request(thread, key, await workOf(this.visit, message));
    const feed = new RunFeed(this.visit, request.session_id);
    return { run: (await feed.accept(request)).run, contextId, feed };
  }

  /** A repeat follows the run. It decides only what its first sending named and failed to decide. */
  private async decide(message: Message): Promise<Followed> {
    const { caller, bus, agent, threads } = this.visit;
    const found = await this.find(message.taskId);
    if (message.contextId && message.contextId !== found.contextId)
      throw new TenonError('invalid_request', 'contextId: the task is in another context.');
    const thread = { caller, agent: agent.name, name: found.contextId };
    const key = `${message.taskId} ${message.messageId}`;
    const named = await threads.repeats.find(thread, key);
    const pending = (await approvalsOf(this.visit, found.run)).filter(
      ({ id }) => named?.includes(id) ?? true,
    );
    if (named && pending.length === 0) return this.follow(found);
    if (pending.length === 0)
      throw new TenonError(
        'conflict',
        'This task needs no input. Leave taskId out to start another in its context.',
      );
    const decisions = decisionsOf(message, pending);
    const ids = decisions.map(({ id }) => id);
    const isOvertaken = !named && (await threads.repeats.mark(thread, key, ids)) !== undefined;
    if (isOvertaken) return this.follow(found);
    return this.follow(found, async () => {
      for (const { id, body } of decisions)
        await bus.call(decideApproval, { ...emptyRequest, caller, params: { id }, body });
    });
  }

  /** From now on, so that nothing which `act` sets going is missed. */
  private async follow({ run, contextId }: Found, act?: () => Promise<void>): Promise<Followed> {
    const { caller, bus } = this.visit;
    const { last_seq } = await bus.call(getSession, {
      ...emptyRequest,
      caller,
      params: { id: run.session_id },
    });
    await act?.();
    const now = await this.read(run.id);
    if (hasEnded(now)) return { run: now, contextId };
    const feed = new RunFeed(this.visit, run.session_id);
    await feed.resume(run.id, last_seq);
    return { run: now, contextId, feed };
  }

  /** The artifact `answer` grows with all that the agent says, and is replaced at the end by the answer alone. */
  private async *updates({
    run,
    contextId,
    feed,
  }: Followed): AsyncGenerator<StreamResponse, void, undefined> {
    const ids = { taskId: run.id, contextId, metadata: undefined };
    const status = (value: TaskStatus): StreamResponse => ({
      payload: { $case: 'statusUpdate', value: { ...ids, status: value } },
    });
    const chunk = (artifact: Artifact, append: boolean, lastChunk: boolean): StreamResponse => ({
      payload: { $case: 'artifactUpdate', value: { ...ids, artifact, append, lastChunk } },
    });

    yield { payload: { $case: 'task', value: await taskOf(this.visit, run, contextId) } };
    if (hasEnded(run)) return yield status(statusOf(run, contextId));
    const said = new AgentText();
    let append = false;
    for await (const news of feed ?? []) {
      if (news.type === 'paused') return yield status(statusOf(run, contextId, news.approvals));
      if (news.type === 'run.started')
        yield status(statusOf({ ...run, status: 'running', started_at: news.at }, contextId));
      const text = said.next(news);
      if (text) yield chunk(answerArtifact({ text }), append, false);
      append ||= text !== '';
      if (!endsRun(news)) continue;
      const ended = await this.read(run.id);
      for (const artifact of (await taskOf(this.visit, ended, contextId)).artifacts)
        yield chunk(artifact, false, true);
      yield status(statusOf(ended, contextId));
    }
  }

  private async find(id: string): Promise<Found> {
    const { caller, agent, threads } = this.visit;
    const run = await this.read(validate(Id, id, 'id'));
    const contextId = await threads.store.nameOf(caller, agent.name, run.session_id);
    return { run, contextId: contextId ?? notFound('run', id) };
  }

  private read(id: string): Promise<Run> {
    const { caller, streams, signal } = this.visit;
    return whileUnavailable({ forMs: 60_000, signal }, () => streams.read(caller, id));
  }
}
