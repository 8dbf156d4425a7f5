import { limits, type NewFile, type StoredFile, TenonError } from '@tenon/contracts';
import type { FastifyReply, FastifyRequest } from 'fastify';

export interface Form {
  fields: Record<string, string>;
  files: Omit<NewFile, 'caller'>[];
}

export async function readForm({ body, headers }: FastifyRequest): Promise<Form> {
  const sent = new Response(body as Buffer, { headers: { 'content-type': headers['content-type'] ?? '' } });
  const entries = await sent.formData().catch(() => {
    throw new TenonError('invalid_request', 'The body is not valid multipart/form-data.');
  });
  const form: Form = { fields: {}, files: [] };
  for (const [field, value] of entries) {
    if (typeof value === 'string') {
      form.fields[field] = value;
      continue;
    }
    if (value.size > limits.uploadBytes)
      throw new TenonError('too_large', 'An upload may be 20 MiB at most.');
    const base64 = Buffer.from(await value.arrayBuffer()).toString('base64');
    form.files.push({ name: value.name, media_type: value.type, base64 });
  }
  return form;
}

/** The console shares this origin, so a browser must never render what a user or an agent made. */
export async function sendFile(
  reply: FastifyReply,
  { file, base64 }: { file: StoredFile; base64: string },
): Promise<void> {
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

/** RFC 6266: a plain name for old clients, and the true one percent-encoded. */
export function attachment(name: string): string {
  const encoded = encodeURIComponent(name).replaceAll(
    /['()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16)}`,
  );
  return `attachment; filename="${name.replaceAll(/[^\w. -]/gu, '_')}"; filename*=UTF-8''${encoded}`;
}
