import { Controller } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  cleanJson,
  downloadWebAttachment,
  type InputOf,
  limits,
  newId,
  openIosSocket,
  openWebSession,
  openWebSocket,
  readFile,
  type ResponseOf,
  storeFile,
  TenonError,
  uploadWebFiles,
  validate,
  WebUploads,
} from '@tenon/contracts';
import type { FastifyRequest } from 'fastify';
import type { WebSocket } from 'ws';
import { readForm, sendFile } from '../../files/file-bodies.ts';
import type { ErrorShape } from '../../http/errors.ts';
import { AcceptSocket, type Exchange, Respond } from '../../http/respond.ts';
import { ChatClient } from './chat-client.ts';
import { Chats } from './chats.ts';
import { iosDialect, webDialect } from './dialects.ts';

const errorShape: ErrorShape = (error, request_id) => ({ ok: false, error: { ...error, request_id } });

@Controller()
export class PomeloclawController {
  constructor(
    private readonly chats: Chats,
    private readonly bus: Bus,
  ) {}

  @AcceptSocket(openWebSocket)
  web(socket: WebSocket, request: FastifyRequest): void {
    new ChatClient(socket, request, webDialect, this.chats).serve();
  }

  @AcceptSocket(openIosSocket)
  ios(socket: WebSocket, request: FastifyRequest): void {
    new ChatClient(socket, request, iosDialect, this.chats).serve();
  }

  @Respond(openWebSession, errorShape)
  async session(
    input: InputOf<typeof openWebSession>,
    { credential }: Exchange,
  ): Promise<ResponseOf<typeof openWebSession>> {
    const { user_id, nick_name, session_id = newId('wsn'), session_title } = input.body;
    const { caller } = await this.chats.declared({ ...input, credential }, user_id, openWebSession.path);
    const thread = { caller, agent: input.query.agent, name: session_id };
    const { id, created } = await this.chats.threads.open(
      thread,
      this.chats.sessionFields(thread, session_title),
    );
    const { title, created_at } = await this.chats.session(caller, id);
    return {
      ok: true,
      session_id,
      user_id: caller.user,
      nick_name,
      session_title: title,
      created_at: Date.parse(created_at),
      reused: !created,
      ...(await this.chats.tokenUsage(caller, id)),
    };
  }

  @Respond(uploadWebFiles, errorShape)
  async upload(
    input: InputOf<typeof uploadWebFiles>,
    { request, credential }: Exchange,
  ): Promise<ResponseOf<typeof uploadWebFiles>> {
    const { user_id, files } = input.upload
      ? validate(WebUploads, await asJson(request), 'form')
      : input.body;
    if (files.some(({ content_base64 }) => Buffer.byteLength(content_base64, 'base64') > limits.uploadBytes))
      throw new TenonError('too_large', 'An upload may be 20 MiB at most.');
    const { caller } = await this.chats.declared({ ...input, credential }, user_id, uploadWebFiles.path);
    const uploads: object[] = [];
    for (const { name, mime_type: media_type, content_base64: base64 } of files) {
      const file = await this.bus.call(storeFile, { caller, name, media_type, base64 });
      const kind = file.media_type.startsWith('image/') ? 'image' : 'file';
      uploads.push({
        upload_id: file.id,
        uploadId: file.id,
        name: file.name,
        sizeBytes: file.size,
        mimeType: file.media_type,
        mime_type: file.media_type,
        mediaType: kind,
        media_type: kind,
      });
    }
    return { ok: true, uploads };
  }

  @Respond(downloadWebAttachment)
  async download({ params }: InputOf<typeof downloadWebAttachment>, { reply }: Exchange): Promise<void> {
    await sendFile(reply, await this.bus.call(readFile, await this.chats.links.open(params.code)));
  }
}

async function asJson(request: FastifyRequest): Promise<object> {
  const { fields, files } = await readForm(request);
  return {
    ...cleanJson(fields),
    files: files.map(({ name, media_type, base64 }) => ({
      name,
      mime_type: media_type,
      content_base64: base64,
    })),
  };
}
