import { createInterface } from 'node:readline/promises';
import type { TenonClient } from '@tenon/client';
import {
  type ApprovalDecision,
  decideApproval,
  type EventData,
  messageOf,
  type SessionEvent,
  TenonError,
} from '@tenon/contracts';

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
        console.error(visible(error.message));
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
    if (edited)
      return {
        decision: 'allow',
        input: name === 'exec' ? { ...input, command: edited } : parseInput(edited),
      };
  }
}

function parseInput(text: string): Request['input'] {
  try {
    return JSON.parse(text) as Request['input'];
  } catch (error) {
    throw new TenonError('invalid_request', `That is not JSON: ${messageOf(error)}`);
  }
}

/** Rejects on Ctrl-D. */
async function prompt(question: string): Promise<string> {
  using terminal = createInterface({ input: process.stdin, output: process.stderr });
  terminal.on('SIGINT', () => process.emit('SIGINT'));
  return (await terminal.question(question)).trim();
}

function describe({ approval_id, name, input, risk, reason, requires_admin }: Request): string {
  const { command, ...others } = input;
  const shown = name === 'exec' && typeof command === 'string' ? [command, others] : [input];
  const lines = shown
    .map((item) => (typeof item === 'string' ? item : JSON.stringify(item)))
    .filter((line) => line !== '{}');
  const heading = `${name} needs ${requires_admin ? 'an admin’s ' : ''}approval (${approval_id}), risk ${risk}. ${reason}`;
  return visible([heading, ...lines].join('\n')).replaceAll('\n', '\n    ');
}

/** The approver must see all of what would run, so characters that hide or reorder text are spelled out. */
function visible(text: string): string {
  return text.replaceAll(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`);
}

function unanswered(requests: Request[]): TenonError {
  const commands = requests.map(({ approval_id }) => `\`tenon approval allow ${approval_id}\``).join(' and ');
  return new TenonError(
    'conflict',
    `The run waits for approval. It goes on once that is decided, as with ${commands}.`,
  );
}
