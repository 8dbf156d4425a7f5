import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  acceptRun,
  checkOutputSchema,
  endsRun,
  type RelayChunk,
  type Run,
  type RunRequest,
  type SessionEvent,
  TenonError,
} from '@tenon/contracts';
import { whileUnavailable } from '@tenon/runtime';
import { RunStreams } from '../../runs/run-streams.ts';
import type { Result } from '../delivery.ts';
import { forbidRetry } from '../errors.ts';
import { readAgentInput } from './agent-input.ts';
import { type AgentCall, AgentSessions } from './agent-sessions.ts';
import { AgentText } from './agent-text.ts';
import { waitNotice } from './wait-notice.ts';

/** Answers a question with a whole run. The run is durable: it goes on when its client leaves. */
@Injectable()
export class AgentAnswers {
  constructor(
    private readonly sessions: AgentSessions,
    private readonly streams: RunStreams,
    private readonly bus: Bus,
  ) {}

  async answer(call: AgentCall): Promise<Result> {
    const { question, delivery } = call;
    const input = readAgentInput(question);
    const schema = input.work.output_schema;
    // Accepting the run would refuse it too, but only after its session was made.
    if (schema) await this.bus.call(checkOutputSchema, { tenant: call.caller.tenant, schema });
    const request = await this.sessions.runRequest(call, input);
    // Nothing may come before JSON, and only the end of a run shows which message is its answer.
    const live = question.stream && !schema ? new AgentText() : undefined;
    const run = live ? await this.follow(call, request, live) : await this.wait(call, request);

    const { id: run_id, session_id, waiting_for, usage } = run;
    if (run.error) throw new TenonError(run.error.code, run.error.message);
    if (run.status === 'cancelled') throw new TenonError('cancelled', `The run ${run_id} was cancelled.`);
    const notice = waitNotice(run);
    const text = notice || (run.output ?? '');
    if (question.stream) delivery.add([{ type: 'text', text: live ? live.paragraph(notice) : text }]);
    return {
      answers: [{ parts: [{ type: 'text', text }], stop_reason: 'end' }],
      usage,
      tenon: { cost_usd: usage.cost_usd, session_id, run_id, waiting_for },
    };
  }

  private async wait(call: AgentCall, request: RunRequest): Promise<Run> {
    const { run } = await this.bus.call(acceptRun, request);
    announce(call, run);
    const settled = await this.streams.settled(call.caller, run, call.signal);
    call.signal.throwIfAborted();
    return settled;
  }

  private async follow(call: AgentCall, request: RunRequest, text: AgentText): Promise<Run> {
    const { caller, delivery, signal } = call;
    const { promise, resolve, reject } = Promise.withResolvers<Run>();
    let runId = '';
    const toChunk = (event: SessionEvent): RelayChunk =>
      event.type === 'reasoning.delta'
        ? { type: 'reasoning', text: event.data.text }
        : { type: 'text', text: text.next(event) };
    const follower = this.streams.follower(caller, request.session_id, {
      fail: reject,
      send: (all) => {
        const events = all.filter(({ run_id }) => run_id === runId);
        const chunks = events.map(toChunk).filter((chunk) => 'text' in chunk && chunk.text);
        if (chunks.length > 0) delivery.add(chunks);
        const ended = events.some(endsRun);
        if (!ended && !events.some(({ type }) => type === 'run.waiting')) return undefined;
        // A wait may be over by now. The stream then goes on, to the event that ends the run.
        whileUnavailable({ forMs: 60_000, signal }, () => this.streams.read(caller, runId))
          .then((run) => (ended || waitNotice(run)) && resolve(run))
          .catch(reject);
        return undefined;
      },
    });
    try {
      signal.throwIfAborted();
      signal.addEventListener('abort', () => reject(signal.reason));
      const accepting = this.streams.acceptAndFollow(request, follower, (run) => {
        runId = run.id;
        announce(call, run);
      });
      return (await Promise.all([promise, accepting]))[0];
    } finally {
      follower.stop();
    }
  }
}

/** From here on, the client's work is being done whatever it is told, so it must not ask again. */
function announce({ exchange: { reply }, delivery }: AgentCall, { id, session_id }: Run): void {
  forbidRetry(reply);
  void reply.header('x-tenon-run', id).header('x-tenon-session', session_id);
  delivery.head.id = id;
}
