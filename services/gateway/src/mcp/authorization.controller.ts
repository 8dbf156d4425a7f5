import { Controller } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  beginMcpAuthorization,
  type InputOf,
  mcpCallback,
  type Reply,
  startMcpAuthorization,
} from '@tenon/contracts';
import { type Exchange, Respond } from '../http/respond.ts';
import { PublicAddress } from './public-address.ts';

/** The two ends of a user's signing in to an upstream server that involve a browser. */
@Controller()
export class AuthorizationController {
  constructor(
    private readonly address: PublicAddress,
    private readonly bus: Bus,
  ) {}

  @Respond(startMcpAuthorization)
  start(
    { caller, params }: InputOf<typeof startMcpAuthorization>,
    { request }: Exchange,
  ): Reply<typeof startMcpAuthorization> {
    const callback = this.address.of(mcpCallback.path, request);
    return this.bus.call(
      beginMcpAuthorization,
      { caller, server: params.name, callback },
      { timeoutMs: 180_000 },
    );
  }

  @Respond(mcpCallback)
  async callback(input: InputOf<typeof mcpCallback>, { reply }: Exchange): Promise<void> {
    await this.bus.call(mcpCallback, input);
    await reply.type('text/plain; charset=utf-8').send('You are signed in, and can close this page.\n');
  }
}
