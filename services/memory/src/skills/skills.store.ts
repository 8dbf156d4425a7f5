import { createHash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { audit } from '@tenon/audit';
import {
  type Guidance,
  guidanceStamp,
  notFound,
  type Owner,
  type Page,
  type PageQuery,
  type Skill,
  type SkillInstallation,
  skillLimits,
  type SkillRef,
  type SkillSummary,
  TenonError,
  toPage,
  type Upserted,
} from '@tenon/contracts';
import { Database, pageOf, type Prisma, type Rows, type Transaction } from '@tenon/database';
import { lockRevision } from '@tenon/tenancy';
import type { Bundle } from './bundle.ts';
import type { SkillFile } from './skill-file.ts';

export type SkillChange = Omit<SkillInstallation, 'from'>;

@Injectable()
export class SkillsStore {
  constructor(private readonly database: Database) {}

  /** Replaces the whole skill. The same files again make no revision. */
  put(change: SkillChange, file: SkillFile, bundle: Bundle): Promise<Upserted<Skill>> {
    const { caller, owner, name, source = null } = change;
    const bundled = [...bundle].toSorted(([a], [b]) => (a < b ? -1 : 1));
    const files = bundled.map(([path, { length }]) => ({ path, size: length }));
    const hash = createHash('sha256').update(JSON.stringify([file.content, files]));
    const digest = bundled.reduce((sum, [, content]) => sum.update(content), hash).digest('hex');

    return this.change(change, async (tx, current) => {
      if (current?.digest === digest) return { created: false, value: toSkill(current) };
      if (!current && (await tx.skill.count({ where: { owner } })) >= skillLimits.perScope)
        throw new TenonError(
          'conflict',
          `A scope may have ${skillLimits.perScope} skills. Remove one first.`,
        );

      const scope = { tenant_id: caller.tenant, owner };
      const front_matter = file.front_matter as Prisma.InputJsonObject;
      const revision = (current?.revision ?? 0) + 1;
      await tx.skill.deleteMany({ where: { owner, name } });
      const row = await tx.skill.create({
        data: { ...scope, ...file, name, front_matter, files, digest, source, revision },
      });
      await tx.skillFile.createMany({
        data: bundled.map(([path, bytes]) => ({ ...scope, skill: name, path, content: Buffer.from(bytes) })),
      });
      await audit(tx, caller, 'skill.put', `skills/${name}`, { owner, revision, digest, source });
      return { created: !current, value: toSkill(row) };
    });
  }

  delete(change: SkillChange): Promise<void> {
    const { caller, owner, name } = change;
    return this.change(change, async (tx, current) => {
      if (!current) notFound('skill', name);
      await tx.skill.deleteMany({ where: { owner, name } });
      await audit(tx, caller, 'skill.delete', `skills/${name}`, { owner });
    });
  }

  async get({ tenant, owner, name }: SkillRef): Promise<Skill> {
    const row = await this.database.transaction({ tenant, owners: [owner] }, (tx) =>
      tx.skill.findFirst({ where: { owner, name } }),
    );
    return toSkill(row ?? notFound('skill', name));
  }

  async list(tenant: string, owner: Owner, page: PageQuery): Promise<Page<SkillSummary>> {
    const query = pageOf(page, 'name', 'asc');
    const rows = await this.database.transaction({ tenant, owners: [owner] }, (tx) =>
      tx.skill.findMany({ ...query, where: { ...query.where, owner }, omit: { content: true } }),
    );
    return toPage(rows.map(toSummary), page.limit, ({ name }) => name);
  }

  usableBy(tenant: string, owner: Owner): Promise<Guidance['skills']> {
    return this.withTeam(tenant, owner, async (tx, where) => {
      const select = { owner: true, name: true, description: true, front_matter: true };
      const rows = await tx.skill.findMany({ where, select, orderBy: { name: 'asc' } });
      const own = new Set(rows.filter((row) => row.owner === owner).map(({ name }) => name));
      return rows
        .filter((row) => row.owner === owner || !own.has(row.name))
        .map(({ name, description, front_matter }) => {
          const flag = (front_matter as Record<string, unknown>)['disable-model-invocation'];
          return { name, description, manual: typeof flag === 'string' && /^(true|yes|on)$/i.test(flag) };
        });
    });
  }

  open({ tenant, owner, name }: SkillRef): Promise<Skill & { digest: string }> {
    return this.withTeam(tenant, owner, async (tx, where) => {
      const rows = await tx.skill.findMany({ where: { ...where, name } });
      const row = rows.find((one) => one.owner === owner) ?? rows[0] ?? notFound('skill', name);
      return { ...toSkill(row), digest: row.digest };
    });
  }

  files({ tenant, owner, name }: SkillRef, digest: string): Promise<Bundle> {
    return this.withTeam(tenant, owner, async (tx, where) => {
      const find = (): Promise<Rows.Skill | null> =>
        tx.skill.findFirst({ where: { ...where, name, digest } });
      const skill = await find();
      const rows = skill && (await tx.skillFile.findMany({ where: { owner: skill.owner, skill: name } }));
      // Asked again, since the skill could be replaced between the two reads.
      if (!skill || !rows || !(await find()))
        throw new TenonError('conflict', `The skill "${name}" has just changed. Use it again.`);
      const files: Bundle = new Map(rows.map(({ path, content }) => [path, content]));
      return files.set('SKILL.md', Buffer.from(skill.content));
    });
  }

  private withTeam<T>(
    tenant: string,
    owner: Owner,
    work: (tx: Transaction, where: { owner: { in: Owner[] } }) => Promise<T>,
  ): Promise<T> {
    const owners: Owner[] = [owner, 'tenant'];
    return this.database.transaction({ tenant, owners }, (tx) => work(tx, { owner: { in: owners } }));
  }

  private change<T>(
    { caller, owner, name, ifMatch }: SkillChange,
    work: (tx: Transaction, current: Rows.Skill | null) => Promise<T>,
  ): Promise<T> {
    return this.database.transaction({ tenant: caller.tenant, owners: [owner] }, async (tx) => {
      const find = (): Promise<Rows.Skill | null> => tx.skill.findFirst({ where: { owner, name } });
      return work(tx, await lockRevision(tx, `skill "${name}"`, ifMatch, find));
    });
  }
}

function toSummary(row: Omit<Rows.Skill, 'content'>): SkillSummary {
  const { name, description, source, warnings } = row;
  const stored = { front_matter: row.front_matter, files: row.files } as Pick<
    Skill,
    'front_matter' | 'files'
  >;
  return { name, description, ...stored, source, warnings, ...guidanceStamp(row) };
}

function toSkill(row: Rows.Skill): Skill {
  return { ...toSummary(row), content: row.content };
}
