import type { Passthrough } from '@tenon/contracts';
import type OpenAI from 'openai';
import type { Target } from '../providers/catalogue.ts';
import { extraFields, headersFor } from './extras.ts';
import { openAiUrl } from './openai-request.ts';
import { type ProviderRequest, tokenCount } from './protocol.ts';
import { parseEvent, ProviderFailure } from './provider-failure.ts';

export function embeddingRequest(
  target: Target,
  input: string[],
  dimensions?: number,
  fields?: Passthrough['fields'],
): ProviderRequest {
  // Floats, since not every compatible server has base64.
  const own: OpenAI.EmbeddingCreateParams = {
    model: target.id,
    input,
    encoding_format: 'float',
    ...(dimensions && { dimensions }),
  };
  const url = openAiUrl(target.provider.base_url, 'embeddings');
  return {
    url,
    headers: headersFor(target),
    body: { ...extraFields(target, { protocol: 'openai', fields }), ...own },
  };
}

/** A vector that is stored against the wrong text is never noticed, so the answer must be exactly right. */
export function readEmbeddings(
  document: string,
  count: number,
  dimensions?: number,
): { vectors: number[][]; tokens?: number } {
  const { data, usage, error } = parseEvent<Partial<OpenAI.CreateEmbeddingResponse> & { error?: unknown }>(
    document,
  );
  if (error) throw ProviderFailure.fromStream(error);
  const wrong = (what: string): ProviderFailure => new ProviderFailure(what, { retryable: false });
  if (!Array.isArray(data) || data.length !== count)
    throw wrong(`${data?.length ?? 'no'} vectors for ${count} texts`);

  // Gemini leaves out an index of 0.
  const vectors = data.toSorted((a, b) => (a.index ?? 0) - (b.index ?? 0)).map(({ embedding }) => embedding);
  const width = dimensions ?? vectors[0]?.length;
  for (const vector of vectors) {
    if (!Array.isArray(vector) || vector.length === 0 || !vector.every(Number.isFinite))
      throw wrong('a vector that is not a list of numbers');
    if (vector.length !== width) throw wrong(`a vector of ${vector.length} dimensions instead of ${width}`);
  }
  return { vectors, tokens: tokenCount(usage?.prompt_tokens ?? usage?.total_tokens) };
}
