import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import {
  deleteSkill,
  getSkill,
  guidanceOwner,
  type InputOf,
  installSkill,
  listSkills,
  openSkill,
  readSkillFiles,
  type Reply,
  type SkillInstallation,
} from '@tenon/contracts';
import { Archives, isArchive } from './archives.ts';
import { type Bundle, Collector, findSkill } from './bundle.ts';
import { instructionsOf, readSkillFile } from './skill-file.ts';
import { SkillsStore } from './skills.store.ts';

@Controller()
export class SkillsController {
  constructor(
    private readonly store: SkillsStore,
    private readonly archives: Archives,
  ) {}

  @Handle(installSkill)
  async install({ from, ...change }: InputOf<typeof installSkill>): Reply<typeof installSkill> {
    const { skillFile, bundled } = findSkill(await this.filesOf(from), change.name);
    return this.store.put(change, await readSkillFile(skillFile, change.name), bundled);
  }

  @Handle(getSkill)
  get({ caller, params, query }: InputOf<typeof getSkill>): Reply<typeof getSkill> {
    return this.store.get({ tenant: caller.tenant, owner: guidanceOwner(caller, query, 'read'), ...params });
  }

  @Handle(listSkills)
  list({ caller, query }: InputOf<typeof listSkills>): Reply<typeof listSkills> {
    return this.store.list(caller.tenant, guidanceOwner(caller, query, 'read'), query);
  }

  @Handle(deleteSkill)
  delete({ caller, params, query, ifMatch }: InputOf<typeof deleteSkill>): Reply<typeof deleteSkill> {
    return this.store.delete({ caller, owner: guidanceOwner(caller, query, 'write'), ...params, ifMatch });
  }

  @Handle(openSkill)
  async open(skill: InputOf<typeof openSkill>): Reply<typeof openSkill> {
    const { content, files, digest } = await this.store.open(skill);
    return { instructions: instructionsOf(content), paths: files.map(({ path }) => path), digest };
  }

  @Handle(readSkillFiles)
  async files({ digest, ...skill }: InputOf<typeof readSkillFiles>): Reply<typeof readSkillFiles> {
    const files = [...(await this.store.files(skill, digest))];
    return Object.fromEntries(files.map(([path, bytes]) => [path, Buffer.from(bytes).toString('base64')]));
  }

  private async filesOf(from: SkillInstallation['from']): Promise<Bundle> {
    if ('base64' in from) {
      const bytes = Buffer.from(from.base64, 'base64');
      return isArchive(bytes) ? this.archives.unpack(bytes) : new Map([['SKILL.md', bytes]]);
    }
    const collector = new Collector();
    for (const [path, text] of Object.entries(from.files))
      collector.add(collector.admit(path, Buffer.byteLength(text)), Buffer.from(text));
    return collector.files;
  }
}
