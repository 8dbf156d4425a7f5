import type { TenonClient } from '@tenon/client';
import {
  type ApprovalDecision,
  decideApproval,
  type EventData,
  messageOf,
  type SessionEvent,
  spellOutHidden,
  TenonError,
} from '@tenon/contracts';
import { prompt } from './prompt.ts';

type Request = EventData<'approval.requested'>;

/** Puts a run's approvals to the person at the terminal. */
export class Approver {
  private readonly open = new Map<string, Request>();

  constructor(private readonly client: TenonClient) {}

  /** Throws if the run waits and nobody is there to ask. The approval then stays open. */
  async follow(event: SessionEvent): Promise<void> {
    if (event.type === 'approval.requested') this.open.set(event.data.approval_id, event.data);
    if (event.type === 'approval.resolved') this.open.delete(event.data.approval_id);
    if (event.type !== 'run.waiting' || this.open.size === 0) return;

    const requests = [...this.open.values()];
    this.open.clear();
    if (!process.stdin.isTTY || !process.stderr.isTTY) {
      for (const request of requests) console.error(describe(request));
      throw unanswered(requests);
    }
    for (const request of requests) await this.settle(request);
  }

  private async settle(request: Request): Promise<void> {
    console.error(describe(request));
    for (;;) {
      try {
        const body = await choose(request);
        await this.client.call(decideApproval, { params: { id: request.approval_id }, body });
        return;
      } catch (error) {
        if (!(error instanceof TenonError)) throw unanswered([request]);
        console.error(spellOutHidden(error.message));
        // Decided elsewhere, expired, or an admin's to decide: the run's events say what comes of it.
        if (error.code === 'conflict' || error.code === 'forbidden') return;
      }
    }
  }
}

async function choose({ name, input, grant }: Request): Promise<ApprovalDecision> {
  const choices = `y = yes, ${grant ? 's = yes for this session, ' : ''}e = edit, n = no`;
  for (;;) {
    const choice = (await prompt(`Allow? (${choices}) `)).toLowerCase();
    if (choice === 'y' || choice === 'yes') return { decision: 'allow' };
    if (choice === 's' && grant) return { decision: 'allow_session' };
    if (choice === 'n' || choice === 'no')
      return { decision: 'deny', reason: (await prompt('Reason (optional): ')) || undefined };
    if (choice !== 'e') continue;
    const edited = await prompt(
      name === 'exec' ? 'Command to run instead: ' : 'Input to use instead (JSON): ',
    );
    if (edited) return { decision: 'allow', input: editedInput({ name, input }, edited) };
  }
}

export function editedInput(
  { name, input }: Pick<Request, 'name' | 'input'>,
  text: string,
): Request['input'] {
  if (name === 'exec') return { ...input, command: text };
  try {
    return JSON.parse(text) as Request['input'];
  } catch (error) {
    throw new TenonError('invalid_request', `That is not JSON: ${messageOf(error)}`);
  }
}

/** All of a call's input, with a command as it would be typed. */
export function inputLines({ name, input }: Pick<Request, 'name' | 'input'>): string[] {
  const { command, ...others } = input;
  const shown = name === 'exec' && typeof command === 'string' ? [command, others] : [input];
  return shown
    .map((item) => (typeof item === 'string' ? item : JSON.stringify(item)))
    .filter((line) => line !== '{}');
}

export function describe(request: Request): string {
  const { approval_id, name, risk, reason, requires_admin } = request;
  const heading = `${name} needs ${requires_admin ? 'an admin’s ' : ''}approval (${approval_id}), risk ${risk}. ${reason}`;
  return spellOutHidden([heading, ...inputLines(request)].join('\n')).replaceAll('\n', '\n    ');
}

function unanswered(requests: Request[]): TenonError {
  const commands = requests.map(({ approval_id }) => `\`tenon approval allow ${approval_id}\``).join(' and ');
  return new TenonError(
    'conflict',
    `The run waits for approval. It goes on once that is decided, as with ${commands}.`,
  );
}
