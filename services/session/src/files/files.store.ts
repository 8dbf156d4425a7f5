import { Injectable } from '@nestjs/common';
import {
  describeOwner,
  type FileRef,
  newId,
  notFound,
  type Owner,
  type Page,
  type PageQuery,
  type Scope,
  type StoredFile,
  toPage,
} from '@tenon/contracts';
import { Database, pageOf, type Rows } from '@tenon/database';
import { type Content, describeContent } from './describe-content.ts';

const omit = { content: true } as const;

@Injectable()
export class FilesStore {
  constructor(private readonly database: Database) {}

  /** A file that a session made is deleted with it. */
  async create(scope: Scope, owner: Owner, content: Content, session_id?: string): Promise<StoredFile> {
    const row = {
      tenant_id: scope.tenant,
      id: newId('file'),
      owner,
      session_id,
      ...describeContent(content),
    };
    const data = { ...row, content: new Uint8Array(content.bytes) };
    return toFile(await this.database.transaction(scope, (tx) => tx.file.create({ data, omit })));
  }

  async get(scope: Scope, id: string): Promise<StoredFile> {
    const row = await this.database.transaction(scope, (tx) => tx.file.findFirst({ where: { id }, omit }));
    return toFile(row ?? notFound('file', id));
  }

  async read(scope: Scope, id: string): Promise<{ file: StoredFile; bytes: Buffer }> {
    const row =
      (await this.database.transaction(scope, (tx) => tx.file.findFirst({ where: { id } }))) ??
      notFound('file', id);
    return { file: toFile(row), bytes: Buffer.from(row.content) };
  }

  async list(scope: Scope, page: PageQuery & { session_id?: string }): Promise<Page<StoredFile>> {
    const query = pageOf(page, 'id', 'desc');
    const where = { ...query.where, owner: { in: [...scope.owners] }, session_id: page.session_id };
    const rows = await this.database.transaction(scope, (tx) => tx.file.findMany({ ...query, where, omit }));
    return toPage(rows.map(toFile), page.limit, ({ id }) => id);
  }

  async delete(scope: Scope, id: string): Promise<void> {
    const { count } = await this.database.transaction(scope, (tx) => tx.file.deleteMany({ where: { id } }));
    if (count === 0) notFound('file', id);
  }
}

function toFile(row: Omit<Rows.File, 'content'>): StoredFile {
  const { id, name, media_type, size, sha256, session_id } = row;
  return {
    id,
    name,
    media_type,
    size,
    sha256,
    ...describeOwner(row.owner),
    session_id,
    created_at: row.created_at.toISOString(),
  };
}

export function toFileRef({ id, name, media_type, size }: StoredFile): FileRef {
  return { file_id: id, name, media_type, size };
}
