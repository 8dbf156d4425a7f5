import { type Event, EventType, PROTOCOL_VERSION, type RunAgentInput } from '@ag-ui/core';
import { RunAgentInputSchema } from '@ag-ui/core/schemas';
import { EventEncoder } from '@ag-ui/encoder';
import {
  decideApproval,
  emptyRequest,
  hasCode,
  notFound,
  TenonError,
  ThreadName,
  validate,
} from '@tenon/contracts';
import { toFailure } from '@tenon/runtime';
import type { FastifyReply } from 'fastify';
import { EventStream } from '../../http/event-stream.ts';
import type { AgentVisit } from '../agent-visit.ts';
import { RunFeed } from '../run-feed.ts';
import type { Thread } from '../threads.store.ts';
import { AgUiEvents } from './events.ts';
import { historyOf, workOf } from './input.ts';
import { readResume } from './interrupts.ts';

const encoder = new EventEncoder();

/** One run of AG-UI is a run of Tenon up to its end or its next approval. A resume goes on with the same one. */
export async function answer(visit: AgentVisit, body: object, reply: FastifyReply): Promise<void> {
  const input = validate(RunAgentInputSchema, body, 'body') as RunAgentInput;
  const { threadId, runId } = input;
  const name = validate(ThreadName, threadId, 'threadId');
  const thread = { caller: visit.caller, agent: visit.agent.name, name };
  const feed = await (input.resume?.length ? resume(visit, thread, input) : start(visit, thread, input));

  const stream = new EventStream(reply);
  const send = (events: Event[]): Promise<void> | undefined =>
    events.length > 0 ? stream.send(events.map((event) => encoder.encodeSSE(event)).join('')) : undefined;
  const events = new AgUiEvents({ threadId, runId });
  try {
    await send([{ type: EventType.RUN_STARTED, threadId, runId, protocolVersion: PROTOCOL_VERSION }]);
    for await (const news of feed) {
      await send(events.of(news));
      if (news.type === 'paused') break;
    }
  } catch (error) {
    const { code, message } = toFailure(error);
    void send([{ type: EventType.RUN_ERROR, code, message }]);
  }
  stream.end();
}

async function start(visit: AgentVisit, thread: Thread, input: RunAgentInput): Promise<RunFeed> {
  const work = await workOf(visit, input);
  const request = await visit.threads.request(thread, input.runId, work, { messages: historyOf(input) });
  const feed = new RunFeed(visit, request.session_id);
  await feed.accept(request);
  return feed;
}

async function resume(visit: AgentVisit, thread: Thread, input: RunAgentInput): Promise<RunFeed> {
  const { caller, bus, streams, threads } = visit;
  const answers = (input.resume ?? []).map(readResume);
  const [runId = '', another] = new Set(answers.map(({ run_id }) => run_id));
  if (another) throw new TenonError('invalid_request', 'resume: these interrupts are of different runs.');
  const { session_id: session } = await streams.read(caller, runId);
  if (session !== (await threads.store.sessionOf(thread))) notFound('run in this thread', runId);
  for (const { id, body } of answers) {
    // Decided elsewhere, expired, or a repeat of this request: the run's events say what came of it.
    await bus
      .call(decideApproval, { ...emptyRequest, caller, params: { id }, body })
      .catch((error: unknown) => hasCode(error, 'conflict') || Promise.reject(error));
  }
  const feed = new RunFeed(visit, session);
  await feed.resume(runId, Math.min(...answers.map(({ after }) => after)));
  return feed;
}
