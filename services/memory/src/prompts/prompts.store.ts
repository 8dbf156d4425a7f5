import { Injectable } from '@nestjs/common';
import { audit } from '@tenon/audit';
import {
  type Caller,
  guidanceStamp,
  notFound,
  type Owner,
  type PromptFile,
  type PromptFileName,
  type Upserted,
} from '@tenon/contracts';
import { Database, type Rows, type Transaction } from '@tenon/database';
import { lockRevision } from '@tenon/tenancy';

export interface PromptChange {
  caller: Caller;
  owner: Owner;
  name: PromptFileName;
  ifMatch?: string;
}

@Injectable()
export class PromptsStore {
  constructor(private readonly database: Database) {}

  put(change: PromptChange, content: string): Promise<Upserted<PromptFile>> {
    const { caller, owner, name } = change;
    return this.change(change, async (tx, current) => {
      if (current?.content === content) return { created: false, value: toPromptFile(current) };
      const id = { tenant_id: caller.tenant, owner, name };
      const data = { content, revision: (current?.revision ?? 0) + 1 };
      const row = await tx.promptFile.upsert({
        where: { tenant_id_owner_name: id },
        create: { ...id, ...data },
        update: data,
      });
      await audit(tx, caller, 'prompt.put', `prompts/${name}`, { owner, revision: row.revision });
      return { created: !current, value: toPromptFile(row) };
    });
  }

  delete(change: PromptChange): Promise<void> {
    const { caller, owner, name } = change;
    return this.change(change, async (tx, current) => {
      if (!current) notFound('prompt file', name);
      await tx.promptFile.deleteMany({ where: { owner, name } });
      await audit(tx, caller, 'prompt.delete', `prompts/${name}`, { owner });
    });
  }

  async list(tenant: string, owner: Owner): Promise<PromptFile[]> {
    const rows = await this.database.transaction({ tenant, owners: [owner] }, (tx) =>
      tx.promptFile.findMany({ where: { owner }, orderBy: { name: 'asc' } }),
    );
    return rows.map(toPromptFile);
  }

  private change<T>(
    { caller, owner, name, ifMatch }: PromptChange,
    work: (tx: Transaction, current: Rows.PromptFile | null) => Promise<T>,
  ): Promise<T> {
    return this.database.transaction({ tenant: caller.tenant, owners: [owner] }, async (tx) => {
      const find = (): Promise<Rows.PromptFile | null> => tx.promptFile.findFirst({ where: { owner, name } });
      return work(tx, await lockRevision(tx, `prompt file "${name}"`, ifMatch, find));
    });
  }
}

function toPromptFile(row: Rows.PromptFile): PromptFile {
  return { name: row.name as PromptFileName, content: row.content, ...guidanceStamp(row) };
}
