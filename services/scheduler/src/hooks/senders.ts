import { createHmac, hash } from 'node:crypto';
import { type HookSpec, type InboundDelivery, readJson, TenonError, validate } from '@tenon/contracts';
import { isSameSecret } from '@tenon/runtime';
import { AlertGroup, alertKey } from './alerts.ts';

/** A delivery whose sender has been verified. */
export interface Received {
  payload: unknown;
  /** GitHub's name for what happened. */
  event?: string;
  /** What tells a repeat. The delivery is one if each of these has been seen. */
  keys: string[];
}

type Sender = (body: Buffer, headers: InboundDelivery['headers'], secret: string | undefined) => Received;

function checkBearer({ authorization = '' }: InboundDelivery['headers'], secret: string | undefined): void {
  if (secret === undefined || isSameSecret(/^Bearer\s+(.+)$/i.exec(authorization)?.[1] ?? '', secret.trim()))
    return;
  throw new TenonError('unauthenticated', 'Send this hook’s secret as "Authorization: Bearer SECRET".');
}

export const senders: Record<HookSpec['source'], Sender> = {
  json(body, headers, secret) {
    checkBearer(headers, secret);
    const id = headers['idempotency-key'] ?? headers['webhook-id'];
    return { payload: readJson(body, 'The body'), keys: id ? [id] : [] };
  },

  alertmanager(body, headers, secret) {
    checkBearer(headers, secret);
    const group = validate(AlertGroup, readJson(body, 'The body'), 'body');
    return { payload: group, keys: group.alerts.map((alert) => alertKey(group, alert)) };
  },

  github(body, headers, secret = '') {
    const signature = `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;
    if (!isSameSecret(headers['x-hub-signature-256'] ?? '', signature))
      throw new TenonError('unauthenticated', 'X-Hub-Signature-256 is not the signature of this body.');
    // GitHub's default is a form with the JSON in one field.
    const text = body.toString();
    const json = text.startsWith('payload=')
      ? Buffer.from(new URLSearchParams(text).get('payload') ?? '')
      : body;
    // Not X-GitHub-Delivery: the signature does not cover it, so a replay could change it.
    return {
      payload: readJson(json, 'The body'),
      event: headers['x-github-event'],
      keys: [hash('sha256', body)],
    };
  },
};
