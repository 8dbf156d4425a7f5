import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { pause } from '@tenon/runtime';
import type { Asked, Json, Scripted, ScriptedCall } from '@tenon/testing';
import type { ProviderFault } from './plan.ts';

/** Every answer is as long as it may be, and only output is priced: a reservation has no slack to hide an excess. */
export const outputTokens = 100;
const usage = { input: 20, output: outputTokens };

/** A model that makes the calls that a message lists, as in "job-7: exec refund", and that has bad spells. */
export class Model {
  /** Meets two requests in three while it is set. */
  fault?: ProviderFault;
  faulted: number = 0;
  private release?: Promise<unknown>;

  get isHolding(): boolean {
    return !this.release;
  }

  /** The next answer stops halfway, until `release`. */
  holdAnAnswer(release: Promise<unknown>): void {
    this.release = release;
  }

  answer({ userTexts, body, index, hungUp }: Asked): Scripted {
    if (this.fault && (index % 3 > 0 || this.faulted === 0)) return this.fail(this.fault, hungUp);
    const [, name = '', list = ''] = [...userTexts.join('\n').matchAll(/^([\w-]+):(.*)$/gm)].at(-1) ?? [];
    // Not the request's own `step`, which starts again whenever Tenon adds a note for the model.
    const messages: Json[] = body.messages;
    const asked = messages.findLastIndex(({ content }) => JSON.stringify(content)?.includes(`${name}:`));
    const step = messages.slice(asked).filter(({ role }) => role === 'assistant').length;
    const tool = list.trim().split(' ')[step];
    const text = ['Working ', this.release ?? pause(150), 'on ', pause(300), `${name}.`];
    this.release = undefined;
    return { text, usage, calls: tool ? [callOf(tool, `${name}/${step}`)] : [] };
  }

  private fail(fault: ProviderFault, hungUp: AbortSignal): Scripted {
    this.faulted++;
    if (fault === 'refuse') return { status: 500 };
    if (fault === 'throttle') return { status: 429, headers: { 'retry-after': '1' } };
    if (fault === 'stall') return { text: ['Working ', once(hungUp, 'abort')], usage };
    const broken = pause(100).then(() => Promise.reject(new Error('cut off')));
    return { text: ['Working ', broken], usage };
  }
}

/** The mark names a step of a message, not a call: a step that is asked for again after it ran shows up twice. */
function callOf(name: string, mark: string): ScriptedCall {
  if (name === 'exec')
    return { name, input: { command: `echo ${mark} >> effects.log; sleep 0.3`, timeout_ms: 600_000 } };
  return { name, input: name === 'list_files' ? {} : { mark } };
}

/** A schedule sends the same message each time, so its runs are told apart by their ids. */
export function markOf(input: Json, run: string): string {
  return (input.mark ?? input.command.split(' ')[1]).replace('scheduled', run);
}

/** A tenant's backend. It acts as soon as a call arrives, answers a while later, and recognises no repeat. */
export class Backend {
  readonly marks: string[] = [];
  private readonly server: Server = createServer((request, response) => {
    json(request)
      .then(async (call: Json) => {
        this.marks.push(markOf(call.input, call.run_id));
        await pause(300);
        response.end('Done.');
      })
      .catch(() => response.destroy());
  });

  /** Returns host:port. */
  async start(): Promise<string> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    return `127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  close(): void {
    this.server.close().closeAllConnections();
  }
}
