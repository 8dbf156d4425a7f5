import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  type Caller,
  hasCode,
  type InputPart,
  RunInput,
  storeFile,
  TenonError,
  toParts,
  truncate,
  validate,
} from '@tenon/contracts';
import { extractTextFor } from '@tenon/extract';
import { whileUnavailable } from '@tenon/runtime';
import type { Attachment, ChatMessage, Line } from '../line.ts';

/** Of one document. The agent finds the whole file in its workspace. */
const extractedLength = 30_000;
const mostAttachments = 20;

/** Turns a chat message into a run's input: its files are stored, and the text of documents is read out. */
@Injectable()
export class Inputs {
  constructor(private readonly bus: Bus) {}

  async of(
    { text, attachments }: ChatMessage,
    from: { line: Line; caller: Caller; group?: string; signal: AbortSignal },
  ): Promise<InputPart[]> {
    if (attachments.length > mostAttachments)
      throw new TenonError('too_large', `A message may have ${mostAttachments} files at most.`);
    const parts: InputPart[] = text ? [{ type: 'text', text }] : [];
    for (const attachment of attachments) parts.push(...(await this.attach(attachment, from)));
    return toParts(validate(RunInput, parts, 'message'));
  }

  private async attach(
    attachment: Attachment,
    { line, caller, group, signal }: Parameters<Inputs['of']>[1],
  ): Promise<InputPart[]> {
    const { name, media_type } = attachment;
    const bytes = await whileUnavailable({ forMs: 5000, signal }, () => line.download(attachment)).catch(
      (error: unknown) => {
        if (!(error instanceof TenonError)) throw error;
        throw new TenonError(
          'provider_error',
          `${JSON.stringify(name)} could not be fetched. ${error.message}`,
        );
      },
    );
    const base64 = bytes.toString('base64');
    const file = await this.bus.call(storeFile, { caller, group, name, media_type, base64 });
    const part: InputPart = { type: 'file', file_id: file.id };
    if (/^(image|audio|video)\//.test(file.media_type)) return [part];
    try {
      const { text } = await extractTextFor(caller.tenant, { media_type: file.media_type, bytes }, signal);
      const extent = text.length > extractedLength ? `The first ${extractedLength} characters` : 'The text';
      return [
        part,
        { type: 'text', text: `[${extent} of that file:]\n${truncate(text, extractedLength)}\n` },
      ];
    } catch (error) {
      if (hasCode(error, 'invalid_request')) return [part];
      throw error;
    }
  }
}
