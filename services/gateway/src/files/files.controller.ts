import { Controller } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  downloadFile,
  type InputOf,
  limits,
  type NewFile,
  readFile,
  type StoredFile,
  storeFile,
  TenonError,
  uploadFile,
} from '@tenon/contracts';
import type { FastifyRequest } from 'fastify';
import { type Exchange, Respond } from '../http/respond.ts';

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

  /** The console shares this origin, so a browser must never render what a user or an agent made. */
  @Respond(downloadFile)
  async download({ caller, params }: InputOf<typeof downloadFile>, { reply }: Exchange): Promise<void> {
    const { file, base64 } = await this.bus.call(readFile, { caller, id: params.id });
    await reply
      .headers({
        'content-type': file.media_type,
        'content-disposition': attachment(file.name),
        'content-security-policy': "sandbox; default-src 'none'",
        'x-content-type-options': 'nosniff',
        'cache-control': 'private, no-store',
      })
      .send(Buffer.from(base64, 'base64'));
  }
}

async function fileOfForm({ body, headers }: FastifyRequest): Promise<Omit<NewFile, 'caller'>> {
  const sent = new Response(body as Buffer, { headers: { 'content-type': headers['content-type'] ?? '' } });
  const form = await sent.formData().catch(() => {
    throw new TenonError('invalid_request', 'The body is not valid multipart/form-data.');
  });
  const [file, ...others] = [...form.values()].filter((value) => typeof value !== 'string');
  if (!file || others.length > 0)
    throw new TenonError('invalid_request', 'The form must hold exactly one file.');
  if (file.size > limits.uploadBytes) throw new TenonError('too_large', 'An upload may be 20 MiB at most.');
  return {
    name: file.name,
    media_type: file.type,
    base64: Buffer.from(await file.arrayBuffer()).toString('base64'),
  };
}

/** RFC 6266: a plain name for old clients, and the true one percent-encoded. */
function attachment(name: string): string {
  const encoded = encodeURIComponent(name).replaceAll(
    /['()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16)}`,
  );
  return `attachment; filename="${name.replaceAll(/[^\w. -]/gu, '_')}"; filename*=UTF-8''${encoded}`;
}
