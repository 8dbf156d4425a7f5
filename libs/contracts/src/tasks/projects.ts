import { z } from 'zod';
import { allow } from '../caller.ts';
import { documentApi } from '../documents.ts';
import { HttpUrl } from '../hosts.ts';
import { Name } from '../ids.ts';
import { isPlainGrant, RelativePath, SandboxGrants } from '../sandbox/grants.ts';

const Command = z.string().trim().min(1).max(10_000).describe('For bash, in the project’s root.');
const Seconds = z.int().min(1).max(86_400);

const usualLockfiles = [
  'package.json',
  'package-lock.json',
  'npm-shrinkwrap.json',
  'pnpm-lock.yaml',
  'yarn.lock',
  'pyproject.toml',
  'uv.lock',
  'poetry.lock',
  'requirements.txt',
  'Cargo.lock',
  'go.sum',
  'Gemfile.lock',
  'composer.lock',
];

export const ProjectSetup = SandboxGrants.extend({
  command: Command,
  timeout_seconds: Seconds.default(600),
  lockfiles: z
    .array(RelativePath)
    .max(100)
    .default(usualLockfiles)
    .describe('The files that decide what the command installs. If a source has none, nothing is cached.'),
  outputs: z
    .array(RelativePath)
    .max(100)
    .default(['node_modules'])
    .describe('All that the command makes. These are cached.'),
});
export type ProjectSetup = z.infer<typeof ProjectSetup>;

export const ProjectSpec = z
  .strictObject({
    description: z.string().max(2000).optional(),
    agent: Name.default('default').describe('The worker.'),
    checks: z
      .record(Name, z.strictObject({ command: Command, timeout_seconds: Seconds.default(300) }))
      .refine((checks) => Object.keys(checks).length <= 20, 'At most 20 checks')
      .default({}),
    default_checks: z.array(Name).max(20).optional().describe('Run for every task. All, unless given.'),
    allow_drafts: z.boolean().default(false).describe('Accepts a task that has no check.'),
    sandbox: SandboxGrants.prefault({}).describe('What checks get. They run the worker’s code.'),
    setup: ProjectSetup.optional().describe('Runs on the source, before the worker can touch it.'),
    repositories: z
      .array(
        z.strictObject({
          url: HttpUrl.describe('A repository, or a folder of them.'),
          username: z.string().max(200).default('x-access-token'),
          token: z.string().min(1).max(4000),
        }),
      )
      .max(50)
      .default([])
      .describe('Credentials for git sources. Every user of the tenant can read what they open.'),
    max_repair_attempts: z.int().min(0).max(10).default(2),
    max_task_seconds: Seconds.default(900),
  })
  .refine(({ checks, default_checks = [] }) => default_checks.every((name) => Object.hasOwn(checks, name)), {
    path: ['default_checks'],
    error: 'Each must be the name of one of the checks',
  });
export type ProjectSpec = z.infer<typeof ProjectSpec>;

export const projects = documentApi({
  kind: 'projects',
  noun: 'project',
  service: 'scheduler',
  schema: ProjectSpec,
  secretFields: ['sandbox.env.*', 'sandbox.files.*', 'setup.env.*', 'setup.files.*', 'repositories.*.token'],
  staysPlain: isPlainGrant,
  readers: allow.users,
});

export function defaultChecksOf({ checks, default_checks }: ProjectSpec): string[] {
  return default_checks ?? Object.keys(checks);
}
