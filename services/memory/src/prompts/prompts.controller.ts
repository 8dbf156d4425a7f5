import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import {
  deletePromptFile,
  getPromptFile,
  guidanceOwner,
  type InputOf,
  listPromptFiles,
  loadGuidance,
  longestPromptFile,
  notFound,
  type Owner,
  type PromptFiles,
  putPromptFile,
  readUtf8,
  type Reply,
  TenonError,
} from '@tenon/contracts';
import { SkillsStore } from '../skills/skills.store.ts';
import { PromptsStore } from './prompts.store.ts';

@Controller()
export class PromptsController {
  constructor(
    private readonly prompts: PromptsStore,
    private readonly skills: SkillsStore,
  ) {}

  @Handle(putPromptFile)
  async put(request: InputOf<typeof putPromptFile>): Reply<typeof putPromptFile> {
    const { caller, params, query, upload, ifMatch } = request;
    const owner = guidanceOwner(caller, query, 'write');
    const bytes = upload ? Buffer.from(upload.base64, 'base64') : Buffer.from(request.body.content);
    const content = readUtf8(bytes, params.file);
    if (content.length > longestPromptFile)
      throw new TenonError('too_large', 'A prompt file may hold 32,000 characters at most.');
    return this.prompts.put({ caller, owner, name: params.file, ifMatch }, content);
  }

  @Handle(getPromptFile)
  async get({ caller, params, query }: InputOf<typeof getPromptFile>): Reply<typeof getPromptFile> {
    const files = await this.prompts.list(caller.tenant, guidanceOwner(caller, query, 'read'));
    return files.find(({ name }) => name === params.file) ?? notFound('prompt file', params.file);
  }

  @Handle(listPromptFiles)
  async list({ caller, query }: InputOf<typeof listPromptFiles>): Reply<typeof listPromptFiles> {
    const data = await this.prompts.list(caller.tenant, guidanceOwner(caller, query, 'read'));
    return { data, next_cursor: null };
  }

  @Handle(deletePromptFile)
  delete({
    caller,
    params,
    query,
    ifMatch,
  }: InputOf<typeof deletePromptFile>): Reply<typeof deletePromptFile> {
    const owner = guidanceOwner(caller, query, 'write');
    return this.prompts.delete({ caller, owner, name: params.file, ifMatch });
  }

  @Handle(loadGuidance)
  async guidance({ tenant, owner }: InputOf<typeof loadGuidance>): Reply<typeof loadGuidance> {
    const [team, own, skills] = await Promise.all([
      owner === 'tenant' ? {} : this.texts(tenant, 'tenant'),
      this.texts(tenant, owner),
      this.skills.usableBy(tenant, owner),
    ]);
    return { team, own, skills };
  }

  private async texts(tenant: string, owner: Owner): Promise<PromptFiles> {
    const files = await this.prompts.list(tenant, owner);
    return Object.fromEntries(files.map(({ name, content }) => [name, content.trim()]));
  }
}
