import { Injectable } from '@nestjs/common';
import { type Caller, type FileRef, TenonError } from '@tenon/contracts';
import { Jobs } from '@tenon/jobs';
import { randomToken, sha256 } from '@tenon/runtime';

const linkSeconds = 3600;

const storedAt = (code: string): string => `tenon:attachment-link:${sha256(code)}`;

export interface Attachment {
  id: string;
  name: string;
  url: string;
  sizeBytes: number;
  mimeType: string;
}

/** A page shows an attachment as a plain link, which can carry no key. So the link opens one file for an hour. */
@Injectable()
export class AttachmentLinks {
  constructor(private readonly jobs: Jobs) {}

  /** Without Valkey the reply still goes out, with the address that takes a key. */
  async issue(caller: Caller, { file_id: id, name, size, media_type }: FileRef): Promise<Attachment> {
    const code = randomToken();
    const url = await this.jobs.redis
      .set(storedAt(code), JSON.stringify({ caller, id }), 'EX', linkSeconds)
      .then(
        () => `/web/attachments/${code}/${encodeURIComponent(name)}`,
        () => `/v1/files/${id}`,
      );
    return { id, name, url, sizeBytes: size, mimeType: media_type };
  }

  async open(code: string): Promise<{ caller: Caller; id: string }> {
    const stored = await this.jobs.redis.get(storedAt(code)).catch(() => {
      throw new TenonError('unavailable', 'Links are kept in Valkey, which cannot be reached.');
    });
    if (!stored) throw new TenonError('not_found', 'This link is not known, or has expired.');
    return JSON.parse(stored) as { caller: Caller; id: string };
  }
}
