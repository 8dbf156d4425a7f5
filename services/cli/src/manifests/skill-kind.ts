import { globSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { deleteSkill, getSkill, GitSource, listSkills, putSkill } from '@tenon/contracts';
import { zipSync } from 'fflate';
import { z } from 'zod';
import { decodeText } from '../files/read-text.ts';
import type { Kind } from './kind.ts';

const SkillSpec = GitSource.partial({ git: true })
  .extend({ content: z.string().optional(), folder: z.string().optional() })
  .refine(({ content, folder, git }) => [content, folder, git].filter(Boolean).length === 1, {
    error: 'Give one of content, folder and git',
  });

/** Links and hidden files are left out. */
function zipped(folder: string): Blob {
  const files = globSync('**/*', { cwd: folder, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));
  const entries = files.map((file) => [relative(folder, file), readFileSync(file)] as const);
  return new Blob([zipSync(Object.fromEntries(entries))], { type: 'application/zip' });
}

export const skillKind: Kind = {
  name: 'skill',
  plural: 'skills',
  schema: SkillSpec,
  put: putSkill,
  get: getSkill,
  list: listSkills,
  delete: deleteSkill,
  holdsMore: ({ files }) => (files as unknown[]).length > 0,
  expect(spec, before) {
    const { content, folder, git, ref, path } = SkillSpec.parse(spec);
    if (git) return { after: before ?? { git: git.replace(/\/\/[^/]*@/, '//'), ref, path }, unseen: ['git'] };
    if (!folder) return { after: { content }, unseen: [] };
    const file = join(folder, 'SKILL.md');
    return { after: { content: decodeText(readFileSync(file), file) }, unseen: ['folder'] };
  },
  request: (spec) => (typeof spec.folder === 'string' ? { upload: zipped(spec.folder) } : { body: spec }),
};
