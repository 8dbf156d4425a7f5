import { Controller } from '@nestjs/common';
import { Bus, Handle } from '@tenon/bus';
import { guidanceOwner, type InputOf, installSkill, putSkill, type Reply } from '@tenon/contracts';
import { GitSkills } from './git-skills.ts';

@Controller()
export class SkillsController {
  constructor(
    private readonly git: GitSkills,
    private readonly bus: Bus,
  ) {}

  @Handle(putSkill)
  async put(request: InputOf<typeof putSkill>): Reply<typeof putSkill> {
    const { caller, params, query, ifMatch } = request;
    const owner = guidanceOwner(caller, query, 'write');
    const { base64, source } = await this.bytesOf(request);
    return this.bus.call(installSkill, {
      caller,
      owner,
      name: params.name,
      from: { base64 },
      source,
      ifMatch,
    });
  }

  private async bytesOf({
    caller,
    params,
    upload,
    body,
  }: InputOf<typeof putSkill>): Promise<{ base64: string; source?: string }> {
    if (upload) return upload;
    if (body.git) return this.git.fetch(caller.tenant, params.name, { ...body, git: body.git });
    return { base64: Buffer.from(body.content ?? '').toString('base64') };
  }
}
