import { Controller } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import { type HookReceipt, type InputOf, receiveDelivery, receiveHook } from '@tenon/contracts';
import { isChannelPath, Reception } from '../channels/inbound/reception.ts';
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
  constructor(
    private readonly channels: Reception,
    private readonly bus: Bus,
  ) {}

  @Respond(receiveDelivery)
  async receive(
    { params, upload }: InputOf<typeof receiveDelivery>,
    { request, reply }: Exchange,
  ): Promise<HookReceipt | void> {
    const path = `/in/${params.id}`;
    if (isChannelPath(path)) {
      const body = Buffer.from(upload?.base64 ?? '', 'base64');
      return void (await reply
        .status(200)
        .send(await this.channels.accept(path, { headers: request.headers, body })));
    }
    const headers = Object.fromEntries(
      senderHeaders.map((name) => [name, request.headers[name]?.toString()]),
    );
    return this.bus.call(receiveHook, { path, headers, base64: upload?.base64 ?? '' });
  }
}
