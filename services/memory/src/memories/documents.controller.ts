import { Controller } from '@nestjs/common';
import { Bus, type CallContext, Handle } from '@tenon/bus';
import {
  addMemoryDocument,
  type InputOf,
  memoryLimits,
  readFile,
  type Reply,
  TenonError,
  truncate,
} from '@tenon/contracts';
import { extractTextFor } from '@tenon/extract';
import { chunkLength } from '../text/chunks.ts';
import { MemoriesService } from './memories.service.ts';
import { MemoriesStore } from './memories.store.ts';
import { toMemory } from './memory-row.ts';
import { ownerAt } from './scopes.ts';

interface Sent {
  media_type: string;
  base64: string;
  name?: string;
}

@Controller()
export class DocumentsController {
  constructor(
    private readonly service: MemoriesService,
    private readonly store: MemoriesStore,
    private readonly bus: Bus,
  ) {}

  @Handle(addMemoryDocument)
  async add(
    request: InputOf<typeof addMemoryDocument>,
    { signal }: CallContext,
  ): Reply<typeof addMemoryDocument> {
    const { caller, query, upload } = request;
    const owners = [ownerAt(caller, query)];
    const { media_type, base64, name }: Sent = upload ?? (await this.storedFile(request));
    const { title, text } = await extractTextFor(
      caller.tenant,
      { media_type: upload?.content_type ?? media_type, bytes: Buffer.from(base64, 'base64') },
      signal,
    );
    const content = text.replaceAll(/\r\n?/g, '\n').trim();
    if (content === '')
      throw new TenonError('invalid_request', 'The document holds no text. Scanned pages are not read.');
    if (content.length > memoryLimits.characters)
      throw new TenonError('too_large', 'A document may hold 4,000,000 characters of text at most.');

    const given = upload ? {} : { file_id: request.body.file_id, ...request.body.metadata };
    const metadata = { name: query.name ?? name, title: title && truncate(title, 500), media_type, ...given };
    const [added] = await this.service.add(caller, [{ ...query, content, metadata }], 'document');
    return toMemory(
      await this.store.get(
        { tenant: caller.tenant, owners },
        added?.id ?? '',
        truncate(content, chunkLength),
      ),
    );
  }

  private async storedFile({ caller, body }: InputOf<typeof addMemoryDocument>): Promise<Sent> {
    const { file, base64 } = await this.bus.call(readFile, { caller, id: body.file_id });
    return { media_type: file.media_type, base64, name: file.name };
  }
}
