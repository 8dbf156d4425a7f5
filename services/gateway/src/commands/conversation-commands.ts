import {
  acceptRun,
  CompactionWork,
  createSession,
  getSession,
  getSessionContext,
  hasEnded,
  rewindSession,
  TenonError,
  validate,
} from '@tenon/contracts';
import { callRoute, type Command, count } from './command.ts';

export const newSession: Command = {
  description: 'Start a new conversation with the same settings, or with another agent',
  usage: '[agent]',
  async run(context) {
    const { agent, revision, model, reasoning_effort, permissions, group, workspace, metadata } =
      context.session;
    const place = { group, workspace, metadata };
    const fields =
      context.argument && context.argument !== agent
        ? { ...place, agent: context.argument }
        : {
            ...place,
            agent,
            revision,
            model,
            reasoning_effort,
            permissions: permissions.mode && permissions,
          };
    const body = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));
    const session = await callRoute(context, createSession, { body });
    return { text: `Started a new conversation with ${session.agent}.`, session };
  },
};

export const compact: Command = {
  description: 'Replace the conversation so far with a summary',
  usage: '[what to attend to]',
  async run(context) {
    const { caller, bus, streams, signal, argument } = context;
    const params = { id: context.session.id };
    const work = validate(CompactionWork, { instructions: argument || undefined }, 'command');
    const before = await callRoute(context, getSessionContext, { params });
    const accepted = await bus.call(acceptRun, { caller, session_id: params.id, work });
    const run = await streams.settled(caller, accepted.run, signal);
    if (run.error) throw TenonError.from(run.error);
    const after = await callRoute(context, getSessionContext, { params });
    const text =
      after.compactions > before.compactions
        ? `Compacted from ${count(before.tokens, 'token')} to ${after.tokens.toLocaleString('en')}.`
        : hasEnded(run)
          ? 'Nothing was compacted.'
          : 'The compaction waits for an approval.';
    return { text, data: run, session: await callRoute(context, getSession, { params }) };
  },
};

export const rewind: Command = {
  description: 'Take back the last turn with its changes to files, or undo that',
  choices: ['conversation', 'files', 'undo'],
  async run(context) {
    const params = { id: context.session.id };
    const undo = context.argument === 'undo';
    const body = undo ? { undo } : { restore: context.argument || 'both' };
    const event = await callRoute(context, rewindSession, { params, body });
    const changed = event.type === 'session.rewound' ? (event.data.files_changed ?? 0) : 0;
    const done = undo
      ? 'Undid the last rewind.'
      : `Took back ${context.argument === 'files' ? 'what the last turn did to files' : 'the last turn'}.`;
    return {
      text: changed > 0 ? `${done} ${count(changed, 'file')} restored.` : done,
      data: event,
      session: await callRoute(context, getSession, { params }),
    };
  },
};
