import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import {
  deleteFile,
  describeFile,
  type InputOf,
  listFiles,
  type NewFile,
  ownerOf,
  readFile,
  type Reply,
  scopeOf,
  storeFile,
} from '@tenon/contracts';
import { FilesStore } from './files.store.ts';

@Controller()
export class FilesController {
  constructor(private readonly files: FilesStore) {}

  @Handle(storeFile)
  store({ caller, group, name, media_type, base64 }: NewFile): Reply<typeof storeFile> {
    const content = { name, media_type, bytes: Buffer.from(base64, 'base64') };
    return this.files.create(scopeOf(caller), ownerOf(caller, group), content);
  }

  @Handle(readFile)
  async read({ caller, id }: InputOf<typeof readFile>): Reply<typeof readFile> {
    const { file, bytes } = await this.files.read(scopeOf(caller), id);
    return { file, base64: bytes.toString('base64') };
  }

  @Handle(describeFile)
  describe({ caller, params }: InputOf<typeof describeFile>): Reply<typeof describeFile> {
    return this.files.get(scopeOf(caller), params.id);
  }

  @Handle(listFiles)
  list({ caller, query }: InputOf<typeof listFiles>): Reply<typeof listFiles> {
    return this.files.list(scopeOf(caller), query);
  }

  @Handle(deleteFile)
  delete({ caller, params }: InputOf<typeof deleteFile>): Reply<typeof deleteFile> {
    return this.files.delete(scopeOf(caller), params.id);
  }
}
