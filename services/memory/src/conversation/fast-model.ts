import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import { callModel, type ModelRequest, type Owner, textOf } from '@tenon/contracts';
import { callerFor } from '../memories/scopes.ts';

/** The tenant's fast model, reading a past session at its owner's expense. */
@Injectable()
export class FastModel implements OnModuleDestroy {
  private readonly stopping = new AbortController();

  constructor(private readonly bus: Bus) {}

  onModuleDestroy(): void {
    this.stopping.abort();
  }

  async ask(
    { tenant, owner, session }: { tenant: string; owner: Owner; session: string },
    system: string,
    text: string,
  ): Promise<string> {
    const request: ModelRequest = {
      caller: callerFor(tenant, owner),
      origin: { session_id: session, purpose: 'memory' },
      model: null,
      role: 'fast',
      quiet: true,
      prompt: {
        system,
        tools: [],
        messages: [{ role: 'user', parts: [{ type: 'text', text }] }],
        max_output_tokens: 3000,
      },
    };
    return textOf(
      (await this.bus.call(callModel, request, { signal: this.stopping.signal, timeoutMs: Infinity })).parts,
    );
  }
}
