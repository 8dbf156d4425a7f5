import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  featureOptions,
  type Guidance,
  installSkill,
  matchesWildcard,
  notFound,
  openSkill,
  readSkillFiles,
  SkillName,
  type ToolResult,
} from '@tenon/contracts';
import { z } from 'zod';
import { Disclosure } from '../../judge/context/disclosure.ts';
import type { Feature, Setup } from '../../loop/feature.ts';
import type { RunContext } from '../../loop/run.ts';
import { defineTool, type Tool } from '../../loop/tool.ts';
import { WorkspacesService } from '../../workspaces/workspaces.service.ts';
import { GuidanceCache } from '../guidance.ts';

const mostPathsListed = 50;

const useSkill = {
  description: 'Load the instructions of a skill, and make its bundled files readable.',
  effect: 'read',
  input: z.object({ name: z.string().max(64) }),
} as const;

const writeSkill = {
  description: 'Save a reusable procedure as a skill, replacing any of that name. A person must approve.',
  effect: 'idempotent',
  input: z.object({
    name: SkillName,
    description: z.string().min(1).max(1024).describe('What it does and when to use it.'),
    instructions: z.string().min(1).describe('Markdown.'),
    files: z.record(z.string(), z.string()).optional().describe('Text files to bundle, by path.'),
  }),
} as const;

/** Lists skills by name and description alone, and offers the tools that load one and write one. */
@Injectable()
export class SkillTools implements Feature {
  private readonly use: Tool = defineTool('use_skill', useSkill, {
    run: ({ input }, run) => this.load(run, input.name),
  });

  private readonly write: Tool = {
    ...defineTool('write_skill', writeSkill, { run: ({ input }, run) => this.save(run, input) }),
    // A skill instructs every later session of its scope, so no permission mode waves it through.
    alwaysAsks: true,
  };

  constructor(
    private readonly guidance: GuidanceCache,
    private readonly workspaces: WorkspacesService,
    private readonly disclosure: Disclosure,
    private readonly bus: Bus,
  ) {}

  async beforeRun(run: RunContext, setup: Setup): Promise<void> {
    if (!featureOptions(run.agent, 'skills')) return;
    setup.tools.push(this.write);
    const skills = await this.usable(run);
    if (skills.length === 0 || !run.agent.tools.some((pattern) => matchesWildcard(pattern, 'use_skill')))
      return;
    setup.tools.push(this.use);
    const list = skills.map(({ name, description }) => `- ${name}: ${description.replaceAll(/\s+/g, ' ')}`);
    const shown = this.disclosure.shelve(run, 'skill_disclosure', () => list)
      ? skills.map(({ name }) => `- ${name}`)
      : list;
    setup.system.push(
      `When a task fits one of these skills, first call use_skill with its name, and follow what it says.\n${shown.join('\n')}`,
    );
  }

  /** A skill marked `disable-model-invocation` is for a person to call, in a run of kind tool. */
  private async usable(run: RunContext): Promise<Guidance['skills']> {
    return (await this.guidance.of(run)).skills.filter(({ manual }) => !manual || run.kind === 'tool');
  }

  private async load(run: RunContext, name: string): Promise<ToolResult> {
    if (!(await this.usable(run)).some((skill) => skill.name === name)) notFound('skill', name);
    const { signal } = run;
    const skill = { tenant: run.scope.tenant, owner: run.session.owner, name };
    const { instructions, paths, digest } = await this.bus.call(openSkill, skill, { signal });
    if (paths.length === 0) return { status: 'ok', output: instructions };

    const folder = await this.workspaces.attach(run, {
      name: `skills/${name}`,
      digest,
      load: () => this.bus.call(readSkillFiles, { ...skill, digest }, { signal }),
    });
    const more = paths.length > mostPathsListed ? `, and ${paths.length - mostPathsListed} more` : '';
    const files = `This skill's files are in ${folder}, read-only. The paths that it names are relative to that folder: ${paths.slice(0, mostPathsListed).join(', ')}${more}`;
    return { status: 'ok', output: `${instructions}\n\n${files}` };
  }

  private async save(run: RunContext, input: z.output<typeof writeSkill.input>): Promise<ToolResult> {
    const { name, description, instructions, files } = input;
    const content = `---\nname: ${name}\ndescription: ${JSON.stringify(description)}\n---\n\n${instructions.trim()}\n`;
    const { value } = await this.bus.call(installSkill, {
      caller: run.caller,
      owner: run.session.owner,
      name,
      from: { files: { ...files, 'SKILL.md': content } },
      source: `session ${run.session.id}`,
    });
    return {
      status: 'ok',
      output: `Saved the ${value.scope} skill "${name}" as revision ${value.revision}. It can be used from the next run on.`,
    };
  }
}
