import { Controller } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  downloadFile,
  type InputOf,
  type NewFile,
  readFile,
  type StoredFile,
  storeFile,
  TenonError,
  uploadFile,
} from '@tenon/contracts';
import type { FastifyRequest } from 'fastify';
import { type Exchange, Respond } from '../http/respond.ts';
import { readForm, sendFile } from './file-bodies.ts';

@Controller()
export class FilesController {
  constructor(private readonly bus: Bus) {}

  @Respond(uploadFile)
  async upload(
    { caller, query, upload }: InputOf<typeof uploadFile>,
    { request }: Exchange,
  ): Promise<StoredFile> {
    const sent: Omit<NewFile, 'caller'> | undefined =
      upload?.media_type === 'multipart/form-data' ? await fileOfForm(request) : upload;
    const name = query.name ?? sent?.name;
    if (!sent || (sent.base64 === '' && !name))
      throw new TenonError('invalid_request', 'The body is empty. Send the file as the body, or in a form.');
    return this.bus.call(storeFile, { ...sent, caller, name, group: query.group });
  }

  @Respond(downloadFile)
  async download({ caller, params }: InputOf<typeof downloadFile>, { reply }: Exchange): Promise<void> {
    await sendFile(reply, await this.bus.call(readFile, { caller, id: params.id }));
  }
}

async function fileOfForm(request: FastifyRequest): Promise<Omit<NewFile, 'caller'>> {
  const [file, ...others] = (await readForm(request)).files;
  if (!file || others.length > 0)
    throw new TenonError('invalid_request', 'The form must hold exactly one file.');
  return file;
}
