import { createHmac } from 'node:crypto';
import type { Owner } from '@tenon/contracts';
import type { DataKey } from './keyring.ts';

const prefix = 'whsec_';

/** Each owner has a secret of their own, so that no user can have a message signed as the tenant's. */
export function signingSecret(key: DataKey, owner: Owner): string {
  return prefix + key.derive(`webhooks ${owner}`).toString('base64');
}

/** The headers of Standard Webhooks. Each attempt is signed anew, since receivers refuse an old timestamp. */
export function signatureHeaders(secret: string, id: string, body: string): Record<string, string> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const signature = createHmac('sha256', Buffer.from(secret.trim().replace(prefix, ''), 'base64'))
    .update(`${id}.${timestamp}.${body}`)
    .digest('base64');
  return { 'webhook-id': id, 'webhook-timestamp': timestamp, 'webhook-signature': `v1,${signature}` };
}
