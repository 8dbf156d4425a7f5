import { Controller } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import { getMcp, type InputOf, postMcp, TenonError } from '@tenon/contracts';
import { Authenticator } from '../access/authenticator.ts';
import { onClosed } from '../http/event-stream.ts';
import { type Exchange, Respond } from '../http/respond.ts';
import { McpRuns } from './mcp-runs.ts';
import { PublicAddress } from './public-address.ts';

/** Tenon as an MCP server. Each request gets a server of its own, so any replica can answer any. */
@Controller()
export class McpController {
  constructor(
    private readonly runs: McpRuns,
    private readonly address: PublicAddress,
    private readonly authenticator: Authenticator,
    private readonly bus: Bus,
  ) {}

  @Respond(postMcp)
  async post(
    { caller, query, body }: InputOf<typeof postMcp>,
    { request, reply, credential }: Exchange,
  ): Promise<void> {
    const { origin, 'x-tenon-client': client = '' } = request.headers;
    if (origin !== undefined && !this.address.isOwnOrigin(origin))
      throw new TenonError('forbidden', 'Origin: /mcp does not serve pages of other sites.');

    const over = new AbortController();
    const unwatch = this.authenticator.watch(credential, caller, (error) => over.abort(error));
    onClosed(reply, () => {
      unwatch();
      over.abort(new TenonError('unavailable', 'The client has gone.'));
    });
    const { answer } = await import('./server.ts');
    const visit = { caller, view: query, client: String(client), signal: over.signal };
    await reply.send(await answer({ visit, runs: this.runs, bus: this.bus }, request.headers, body));
  }

  @Respond(getMcp)
  async get(_input: InputOf<typeof getMcp>, { reply }: Exchange): Promise<void> {
    await reply.status(405).header('allow', 'POST').send();
  }
}
