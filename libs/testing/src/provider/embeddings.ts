import { hash } from 'node:crypto';
import type { Json } from '../json.ts';
import type { Refusal } from './script.ts';

/** Answers one request: a vector for each text, or an HTTP error. */
export type Embedder = (texts: string[], body: Json) => number[][] | Refusal | Promise<number[][] | Refusal>;

/** A unit vector of hashed words, so that texts that share words are close. */
export function wordVector(text: string, dimensions: number = 64): number[] {
  const vector = Array.from({ length: dimensions }, () => 0);
  for (const word of text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [text]) {
    const at = hash('sha256', word, 'buffer').readUInt32BE() % dimensions;
    vector[at] = (vector[at] ?? 0) + 1;
  }
  const length = Math.hypot(...vector);
  return vector.map((value) => value / length);
}

export const embedWords: Embedder = (texts, { dimensions }) =>
  texts.map((text) => wordVector(text, dimensions));

export function textsToEmbed({ input }: Json): string[] {
  return [input].flat();
}

/** Why the real service would answer 400, if it would. */
export function objectionToEmbedding(body: Json): string | undefined {
  const texts = textsToEmbed(body);
  if (!body.model || texts.length === 0) return 'model and input are required';
  if (texts.length > 2048) return 'input must have 2048 items or fewer';
  if (texts.some((text) => typeof text !== 'string' || text === '')) return 'input cannot be an empty string';
  if (tokensOf(texts) > 300_000) return 'a request may hold 300000 tokens at most';
  if (body.stream !== undefined) return 'unrecognized request argument: stream';
  return [undefined, 'float', 'base64'].includes(body.encoding_format)
    ? undefined
    : 'invalid encoding_format';
}

export function renderEmbeddings(vectors: number[][], body: Json): Json {
  const encode = (vector: number[]): Json =>
    body.encoding_format === 'base64'
      ? Buffer.from(Float32Array.from(vector).buffer).toString('base64')
      : vector;
  const tokens = tokensOf(textsToEmbed(body));
  return {
    object: 'list',
    model: body.model,
    data: vectors.map((vector, index) => ({ object: 'embedding', index, embedding: encode(vector) })),
    usage: { prompt_tokens: tokens, total_tokens: tokens },
  };
}

function tokensOf(texts: string[]): number {
  return texts.reduce((sum, text) => sum + Math.ceil(text.length / 4), 0);
}
