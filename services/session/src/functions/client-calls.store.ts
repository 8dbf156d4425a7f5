import { Injectable } from '@nestjs/common';
import { type Caller, isBackend, type Owner, type Scope, scopeOf, type ToolResult } from '@tenon/contracts';
import { Database } from '@tenon/database';
import type { RunRow } from '../runs/run-row.ts';

export interface ClientCall {
  tenant_id: string;
  run_id: string;
  id: string;
  owner: Owner;
  expires_at: string;
  result: ToolResult | null;
}

type DueCall = Omit<ClientCall, 'expires_at' | 'result'>;

/** The transactions are in prisma/functions/client-calls.sql. */
@Injectable()
export class ClientCallsStore {
  constructor(private readonly database: Database) {}

  /** Null if the run has been deleted. */
  open(scope: Scope, run: string, id: string, seconds: number): Promise<ClientCall | null> {
    return this.database.call(scope, 'open_client_call', { run, id, seconds });
  }

  answer(caller: Caller, run: string, id: string, result: ToolResult): Promise<RunRow> {
    const by = { user: caller.user, backend: isBackend(caller) };
    return this.database.call(scopeOf(caller), 'answer_client_call', { run, id, result, ...by });
  }

  due(): Promise<DueCall[]> {
    return this.database.lookup('due_client_calls');
  }

  expire({ tenant_id, owner, run_id, id }: DueCall): Promise<void> {
    return this.database.call({ tenant: tenant_id, owners: [owner] }, 'expire_client_call', {
      run: run_id,
      id,
    });
  }
}
