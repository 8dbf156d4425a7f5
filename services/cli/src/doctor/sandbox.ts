import type { TenonClient } from '@tenon/client';
import {
  createSession,
  createToolRun,
  decideApproval,
  deleteSession,
  getRun,
  listEvents,
  type Run,
} from '@tenon/contracts';
import { type Finding, fixFor, ok, problem, skipped } from './finding.ts';

const subject = 'sandbox';
const word = 'tenon-doctor';

const fixes: [RegExp, string][] = [
  [
    /bubblewrap|landlock/i,
    'Where the tool executor runs, allow unprivileged user namespaces, or use Linux 6.7 or later. See docs/sandbox.md.',
  ],
  [/secret "/, 'Store it with `tenon secret set NAME`.'],
];

/** Runs a harmless command as the agent would, in a session that is deleted afterwards. */
export async function checkSandbox(client: TenonClient, agent: string): Promise<Finding> {
  const params = { id: (await client.call(createSession, { body: { agent, title: word } })).id };
  try {
    const body = { tool: 'exec', input: { command: `echo ${word}` } };
    const { id } = await client.call(createToolRun, { params, body });
    const settled = (): Promise<Run> => client.call(getRun, { params: { id }, query: { wait: 30 } });
    let run = await settled();
    for (const approval of run.waiting_for) {
      await client.call(decideApproval, { params: { id: approval.id }, body: { decision: 'allow' } });
      run = await settled();
    }
    const { data: events } = await client.call(listEvents, { params });
    const result = events.find((event) => event.type === 'tool.completed')?.data;
    if (result?.status === 'ok' && result.output.includes(word)) return ok(subject, 'A command ran in it.');
    const cause = result?.output ?? run.error?.message ?? 'A command did not end within 30 seconds.';
    if (result?.status === 'denied' || /no tool/i.test(cause))
      return skipped(subject, `The agent ${agent} may not run commands.`, 'Name another with --agent.');
    return problem(subject, cause, fixFor(cause, fixes, 'Read the tool executor’s log.'));
  } finally {
    await client.call(deleteSession, { params });
  }
}
