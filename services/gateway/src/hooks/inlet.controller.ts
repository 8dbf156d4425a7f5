import { Controller } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import { type InputOf, receiveDelivery, receiveHook, type Reply } from '@tenon/contracts';
import { type Exchange, Respond } from '../http/respond.ts';

/** Those by which a sender proves who it is, and says what it has sent. */
const senderHeaders = [
  'authorization',
  'idempotency-key',
  'webhook-id',
  'x-github-event',
  'x-hub-signature-256',
];

@Controller()
export class InletController {
  constructor(private readonly bus: Bus) {}

  @Respond(receiveDelivery)
  receive(
    { params, upload }: InputOf<typeof receiveDelivery>,
    { request }: Exchange,
  ): Reply<typeof receiveHook> {
    const headers = Object.fromEntries(
      senderHeaders.map((name) => [name, request.headers[name]?.toString()]),
    );
    return this.bus.call(receiveHook, { path: `/in/${params.id}`, headers, base64: upload?.base64 ?? '' });
  }
}
