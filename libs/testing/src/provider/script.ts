import type { IncomingHttpHeaders } from 'node:http';
import type { Json } from '../json.ts';

export type Protocol = 'openai' | 'anthropic';

/** A request, read the same way whichever protocol it came in. */
export interface Asked {
  protocol: Protocol;
  system: string;
  /** The text of every user turn, or of each block of one. */
  userTexts: string[];
  /** The last of those. */
  input: string;
  /** The results that answer the last assistant turn. */
  results: string[];
  /** How many assistant turns have followed the last user text. */
  step: number;
  tools: string[];
  /** Counts this script's requests, from 0. */
  index: number;
  body: Json;
  headers: IncomingHttpHeaders;
  /** Aborts when the client hangs up before the answer has ended. */
  hungUp: AbortSignal;
}

export interface ScriptedCall {
  name: string;
  input?: object;
  /** Sent as it is, instead of `input`. */
  arguments?: string;
  id?: string;
}

export interface Answer {
  /** A list is sent as those chunks. The stream waits at each promise in it. */
  text?: string | (string | Promise<unknown>)[];
  reasoning?: string;
  calls?: ScriptedCall[];
  stop?: 'length' | 'refusal';
  usage?: { input: number; output: number; cached?: number };
}

/** An HTTP error. */
export interface Refusal {
  status: number;
  message?: string;
  body?: Json;
  headers?: Record<string, string>;
}

/** A 200 stream of exactly these events. */
export interface RawStream {
  events: Json[];
}

export type Scripted = string | Answer | Refusal | RawStream;
export type Script = (asked: Asked) => Scripted | Promise<Scripted>;

/** Vendors of the OpenAI protocol that have rules of their own. */
export type Vendor = 'deepseek' | 'gemini' | 'mistral';

export interface WireFormat {
  read(body: Json): Pick<Asked, 'system' | 'userTexts' | 'results' | 'step' | 'tools'>;
  /** Why the real service would answer 400, if it would. */
  objection(body: Json, vendor?: Vendor): string | undefined;
  /** Events to send, and promises to wait for between them. */
  render(answer: Answer, body: Json, vendor?: Vendor): Iterable<Json>;
  errorBody(message: string): Json;
}

/** Answers a user's message with these in turn, one for each step. The last repeats. */
export function steps(...answers: (Scripted | Script)[]): Script {
  return (asked) => {
    const answer = answers[Math.min(asked.step, answers.length - 1)] ?? '';
    return typeof answer === 'function' ? answer(asked) : answer;
  };
}

export function chunksOf(text: Answer['text'] = []): (string | Promise<unknown>)[] {
  return typeof text === 'string' ? (text.match(/\s*\S+\s*|\s+/g) ?? []) : text;
}

/** A call's arguments in two fragments, as providers stream them. */
export function argumentFragments(call: ScriptedCall): string[] {
  const characters = Array.from(call.arguments ?? JSON.stringify(call.input ?? {}));
  const half = characters.length >> 1;
  return [characters.slice(0, half).join(''), characters.slice(half).join('')];
}

export const defaultUsage: NonNullable<Answer['usage']> = { input: 20, output: 10 };
export const toolNamePattern = /^[\w-]{1,64}$/;
