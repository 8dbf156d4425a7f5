import {
  cancelRun,
  deleteSession,
  forkSession,
  getSession,
  listEvents,
  listSessions,
  runCommand,
  type StoredEvent,
  TenonError,
  updateSession,
} from '@tenon/contracts';
import type { Command } from 'commander';
import { withLimit } from '../client/arguments.ts';
import { call, listAll } from '../client/connect.ts';
import { oneLine, print, printTable, shortTime } from '../client/output.ts';

function transcriptLines(event: StoredEvent): string[] {
  if (event.type === 'message.user') return [`> ${event.data.text}`];
  if (event.type === 'message.assistant' && event.data.text) return [event.data.text];
  if (event.type === 'tool.started')
    return [`· ${event.data.name} ${oneLine(JSON.stringify(event.data.input))}`];
  if (event.type === 'run.failed') return [`(failed: ${event.data.error.message})`];
  const isMilestone = ['run.cancelled', 'session.rewound', 'context.compacted'].includes(event.type);
  return isMilestone ? [`(${event.type.replace('.', ' ')})`] : [];
}

export function define(command: Command): void {
  const about = (name: string, description: string): Command =>
    command.command(name).description(description).argument('<id>');

  withLimit(command.command('list').description('list the sessions, newest first'))
    .option('--agent <name>', 'only those of this agent')
    .action(async ({ agent, limit }: { agent?: string; limit: number }) =>
      printTable(await listAll(listSessions, { query: { agent } }, { most: limit }), {
        id: (session) => session.id,
        agent: (session) => session.agent,
        updated: (session) => shortTime(session.updated_at),
        state: (session) => (session.active_run_id ? 'busy' : 'idle'),
        title: (session) => session.title,
      }),
    );
  about('show', 'print the conversation; with --json, its events').action(async (id: string) => {
    const events = await listAll(listEvents, { params: { id } });
    print(events, events.flatMap(transcriptLines).join('\n\n'));
  });
  about('command', 'run a slash command, such as /compact')
    .argument('<words...>')
    .action(async (id: string, words: string[]) => {
      const result = await call(runCommand, {
        params: { id },
        body: { command: words.join(' ').replace(/^\/?/, '/') },
      });
      print(result, result.session.id === id ? result.text : `${result.text}\n${result.session.id}`);
    });
  about('rename', 'give a session a title')
    .argument('<title>')
    .action(async (id: string, title: string) =>
      print(await call(updateSession, { params: { id }, body: { title } }), 'Renamed it.'),
    );
  about('fork', 'copy a session, and print the copy’s id').action(async (id: string) => {
    const fork = await call(forkSession, { params: { id }, body: {} });
    print(fork, fork.id);
  });
  about('cancel', 'stop the active run').action(async (id: string) => {
    const { active_run_id } = await call(getSession, { params: { id } });
    if (!active_run_id) throw new TenonError('conflict', 'This session has no active run.');
    const run = await call(cancelRun, { params: { id: active_run_id } });
    print(run, `The run ${run.id} is ${run.status}.`);
  });
  about('delete', 'delete a session with its runs and files').action(async (id: string) => {
    await call(deleteSession, { params: { id } });
    print({ id }, 'Deleted it.');
  });
}
