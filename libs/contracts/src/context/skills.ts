import { z } from 'zod';
import { allow, type Caller, type Owner } from '../caller.ts';
import { procedure } from '../procedure.ts';
import { PageQuery, pageSchema, route, type Upserted } from '../route.ts';
import { GuidanceScope, GuidanceStamp } from './guidance.ts';

export const skillLimits = {
  fileBytes: 256 * 1024,
  unpackedBytes: 20 * 1024 * 1024,
  entries: 2000,
  description: 1024,
  perScope: 200,
} as const;

export const SkillName = z
  .string()
  .max(64)
  .regex(/^[a-z0-9]+(-[a-z0-9]+)*$/, 'Use lowercase letters and digits, with single hyphens between them');

export const SkillSummary = GuidanceStamp.extend({
  name: z.string(),
  description: z.string(),
  front_matter: z.record(z.string(), z.unknown()).describe('Every field of it, with each value as text.'),
  files: z.array(z.object({ path: z.string(), size: z.int() })).describe('What is bundled beside SKILL.md.'),
  source: z.string().nullable().describe('The git URL and commit, or the session, that it came from.'),
  warnings: z.array(z.string()),
}).meta({ id: 'SkillSummary' });
export type SkillSummary = z.infer<typeof SkillSummary>;

export const Skill = SkillSummary.extend({ content: z.string().describe('SKILL.md') }).meta({ id: 'Skill' });
export type Skill = z.infer<typeof Skill>;

export const GitSource = z.strictObject({
  git: z.url({ protocol: /^https?$/, error: 'Expected the http or https URL of a repository' }).max(2000),
  ref: z
    .string()
    .regex(/^\w[\w./+@-]{0,199}$/, 'Expected a branch, a tag or a commit')
    .default('HEAD'),
  path: z
    .string()
    .max(1000)
    .default('')
    .describe('The skill’s folder. By default, the one that has its name, or else the root.'),
});
export type GitSource = z.infer<typeof GitSource>;

const skills = { service: 'memory', roles: allow.users, query: GuidanceScope } as const;
const one = { ...skills, path: '/v1/skills/{name}', params: z.object({ name: SkillName }) } as const;

export const putSkill = route({
  ...one,
  // Git runs in the tenant plane, which only the session service calls.
  service: 'session',
  name: 'putSkill',
  method: 'PUT',
  summary: 'Install or replace a skill, from a SKILL.md, an archive or a git repository',
  accepts: ['text/markdown', 'application/zip', 'application/gzip', 'application/x-tar'],
  body: GitSource.partial({ git: true })
    .extend({ content: z.string().optional().describe('SKILL.md') })
    .refine(({ git, content }) => (git === undefined) !== (content === undefined), {
      error: 'Give either content or git',
    }),
  response: Skill,
  status: 'upsert',
  headers: ['If-Match'],
});

export const getSkill = route({
  ...one,
  name: 'getSkill',
  method: 'GET',
  summary: 'Read a skill',
  response: Skill,
});

export const listSkills = route({
  ...skills,
  name: 'listSkills',
  method: 'GET',
  path: '/v1/skills',
  summary: 'List the skills of a scope',
  query: PageQuery.extend(GuidanceScope.shape),
  response: pageSchema(SkillSummary),
});

export const deleteSkill = route({
  ...one,
  name: 'deleteSkill',
  method: 'DELETE',
  summary: 'Remove a skill',
  headers: ['If-Match'],
});

export interface SkillInstallation {
  caller: Caller;
  owner: Owner;
  name: string;
  /** A SKILL.md or an archive, or else text files by their path. */
  from: { base64: string } | { files: Record<string, string> };
  source?: string;
  ifMatch?: string;
}

export const installSkill = procedure<SkillInstallation, Upserted<Skill>>('memory', 'installSkill');

/** The owner's skill of this name, or else the team's. */
export type SkillRef = { tenant: string; owner: Owner; name: string };

export const openSkill = procedure<SkillRef, { instructions: string; paths: string[]; digest: string }>(
  'memory',
  'openSkill',
);

/** In base64, by path. Refuses with `conflict` if the skill no longer has this digest. */
export const readSkillFiles = procedure<SkillRef & { digest: string }, Record<string, string>>(
  'memory',
  'readSkillFiles',
);
