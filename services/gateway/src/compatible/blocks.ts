import type { AssistantPart, ModelAnswer, RawMessage, RelayChunk, ToolCallPart } from '@tenon/contracts';
import { toolCallsOf } from '@tenon/contracts';
import type { ServerSentEvent } from '../http/event-stream.ts';
import type { Block, Choice, StreamWriter } from './dialect.ts';
import { readObject } from './transcript.ts';

export type Answer = Pick<ModelAnswer, 'parts' | 'stop_reason' | 'stop_sequence' | 'cut_off'>;
export type NameCall = (call: Pick<ToolCallPart, 'call_id' | 'provider_id'>) => string;

/** A call keeps its provider's id, which some models need to see again, unless the conversation has it already. */
export function callNamer(history: RawMessage[]): NameCall {
  const calls = history.flatMap((message) =>
    message.role === 'assistant' ? toolCallsOf(message.parts) : [],
  );
  const taken = new Set(calls.map(({ call_id }) => call_id));
  return ({ call_id, provider_id }) => {
    const id = provider_id && !taken.has(provider_id) ? provider_id : call_id;
    taken.add(id);
    return id;
  };
}

export function toChoice(answer: Answer, nameCall: NameCall): Choice {
  return ending(
    answer,
    answer.parts.map((part) => toBlock(part, nameCall)),
  );
}

/** A client must not be told to run a call that the output cap has cut off. */
function ending({ stop_reason, stop_sequence, cut_off }: Answer, blocks: Block[]): Choice {
  return {
    blocks,
    stop_reason: cut_off ? 'length' : stop_reason,
    stop_sequence,
  };
}

function toBlock(part: AssistantPart, nameCall: NameCall): Block {
  switch (part.type) {
    case 'text':
      return { type: 'text', text: part.text, extra: part.opaque };
    case 'reasoning':
      return { type: 'reasoning', text: part.text, signature: part.opaque?.signature as string | undefined };
    case 'tool_call':
      return {
        type: 'tool_call',
        id: nameCall(part),
        name: part.name,
        text: written(part),
        extra: part.opaque,
      };
    case 'opaque':
      return { type: 'opaque', text: '', opaque: part.opaque };
  }
}

function written({ malformed, input }: ToolCallPart): string {
  return malformed?.text ?? JSON.stringify(input);
}

interface Entry {
  block: Block;
  unsent: string;
}

/**
 * Turns one answer's chunks into blocks that open and close in turn. A provider may interleave the arguments of
 * its calls, so what follows a call is held back until that call's arguments are whole.
 */
export class BlockStream {
  private readonly entries: Entry[] = [];
  private readonly calls: Entry[] = [];
  private index = 0;
  private isOpen = false;

  constructor(
    private readonly writer: StreamWriter,
    private readonly choice: number,
    private readonly nameCall: NameCall,
  ) {}

  add(chunk: RelayChunk): ServerSentEvent[] {
    switch (chunk.type) {
      case 'text':
      case 'reasoning':
        if (chunk.text) extend(this.continued(chunk.type), chunk.text);
        break;
      case 'signature':
        Object.assign(this.continued('reasoning').block, { signature: chunk.signature });
        break;
      case 'tool_call':
        this.calls[chunk.index] = this.begin({
          type: 'tool_call',
          id: this.nameCall(chunk),
          name: chunk.name,
          text: '',
        });
        break;
      case 'tool_arguments':
        extend(this.calls[chunk.index], chunk.text);
        break;
      case 'opaque':
        this.begin({ type: 'opaque', text: '', opaque: chunk.opaque });
        break;
      default:
    }
    return this.advance(false);
  }

  finish(answer: Answer): { events: ServerSentEvent[]; choice: Choice } {
    for (const [index, call] of toolCallsOf(answer.parts).entries()) {
      const entry = this.calls[index];
      if (entry?.block.type !== 'tool_call') continue;
      entry.block.extra = call.opaque;
      if (entry.block.text.trim() === '') extend(entry, written(call));
    }
    const blocks = this.entries.map(({ block }) => block);
    return { events: this.advance(true), choice: ending(answer, blocks) };
  }

  private continued(type: 'text' | 'reasoning'): Entry {
    const last = this.entries.at(-1);
    return last?.block.type === type && !('signature' in last.block) ? last : this.begin({ type, text: '' });
  }

  private begin(block: Block): Entry {
    const entry = { block, unsent: '' };
    this.entries.push(entry);
    return entry;
  }

  private advance(ended: boolean): ServerSentEvent[] {
    const events: ServerSentEvent[] = [];
    for (let entry = this.entries[this.index]; entry; entry = this.entries[++this.index]) {
      const { block, unsent } = entry;
      const place = { choice: this.choice, index: this.index };
      if (!this.isOpen) events.push(...this.writer.open(block, place));
      if (unsent) events.push(...this.writer.extend(block, place, unsent));
      entry.unsent = '';
      this.isOpen = !ended && (entry === this.entries.at(-1) || isUnfinishedCall(block));
      if (this.isOpen) break;
      events.push(...this.writer.close(block, place));
    }
    return events;
  }
}

function extend(entry: Entry | undefined, text: string): void {
  if (!entry) return;
  entry.block.text += text;
  entry.unsent += text;
}

function isUnfinishedCall({ type, text }: Block): boolean {
  return type === 'tool_call' && !(text.trimEnd().endsWith('}') && readObject(text));
}
