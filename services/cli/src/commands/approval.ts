import {
  type ApprovalDecision,
  decideApproval,
  getApproval,
  listApprovals,
  spellOutHidden,
} from '@tenon/contracts';
import type { Command } from 'commander';
import { describe, inputLines } from '../client/approver.ts';
import { withLimit } from '../client/arguments.ts';
import { call, listAll } from '../client/connect.ts';
import { print, printTable, shortTime } from '../client/output.ts';

async function decide(id: string, body: ApprovalDecision): Promise<void> {
  const approval = await call(decideApproval, { params: { id }, body });
  print(approval, `The call of ${approval.name} is ${approval.status}.`);
}

export function define(command: Command): void {
  const about = (name: string, description: string): Command =>
    command.command(name).description(description).argument('<id>');

  withLimit(command.command('list').description('list the open approvals'))
    .option('--all', 'the decided ones too')
    .action(async ({ all, limit }: { all?: boolean; limit: number }) =>
      printTable(
        await listAll(listApprovals, { query: { status: all ? undefined : 'pending' } }, { most: limit }),
        {
          id: (approval) => approval.id,
          asked: (approval) => shortTime(approval.created_at),
          status: (approval) => approval.status,
          risk: (approval) => approval.risk,
          call: (approval) => spellOutHidden([approval.name, ...inputLines(approval)].join(' ')),
        },
      ),
    );
  about('show', 'show all of the call').action(async (id: string) => {
    const approval = await call(getApproval, { params: { id } });
    print(approval, `${describe({ ...approval, approval_id: id })}\nIt is ${approval.status}.`);
  });
  about('allow', 'let the call run')
    .option('--session', 'and the likes of it, for the rest of its session')
    .action((id: string, { session }: { session?: boolean }) =>
      decide(id, { decision: session ? 'allow_session' : 'allow' }),
    );
  about('deny', 'refuse the call')
    .argument('[reason...]', 'for the model')
    .action((id: string, words: string[]) =>
      decide(id, { decision: 'deny', reason: words.join(' ') || undefined }),
    );
}
