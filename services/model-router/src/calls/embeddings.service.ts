import { Injectable } from '@nestjs/common';
import {
  addUsage,
  type EmbeddingRequest,
  type Embeddings,
  estimateTokens,
  noUsage,
  TenonError,
} from '@tenon/contracts';
import { embeddingRequest, readEmbeddings } from '../protocols/openai-embeddings.ts';
import { noTokens } from '../protocols/protocol.ts';
import type { Target } from '../providers/catalogue.ts';
import { checkOfferedUse } from '../providers/provider-rules.ts';
import type { Errand } from './call.ts';
import { Fallbacks } from './fallbacks.ts';
import { OpenCalls } from './open-calls.ts';

const mostTexts = 2048;
const defaultBatchSize = 64;
/** OpenAI takes 300,000 tokens in a request, and no token is shorter than a byte. */
const batchBytes = 300_000;
/** The markers that a model puts around each text. */
const tokensPerText = 4;

@Injectable()
export class EmbeddingsService {
  constructor(
    private readonly calls: OpenCalls,
    private readonly fallbacks: Fallbacks,
  ) {}

  embed(request: EmbeddingRequest, signal: AbortSignal): Promise<Embeddings> {
    const { texts, dimensions, fields } = request;
    if (texts.length > mostTexts)
      throw new TenonError('invalid_request', `input: at most ${mostTexts} texts can be embedded at once.`);
    if (texts.includes(''))
      throw new TenonError(
        'invalid_request',
        `input.${texts.indexOf('')}: an empty text cannot be embedded.`,
      );

    return this.calls.run(
      { ...request, origin: { purpose: 'embedding', ...request.origin } },
      signal,
      async (call) => {
        const entry = call.catalogue.embeddingModel(request.model);
        const answer: Embeddings = { model: entry.ref, vectors: [], usage: noUsage };
        for (const batch of batchesOf(texts, entry.spec.batch_size ?? defaultBatchSize)) {
          const { result, usage } = await this.fallbacks.deliver(call, { chain: [entry] }, (target) =>
            embeddingErrand(target, batch, dimensions ?? entry.spec.dimensions, fields),
          );
          answer.vectors.push(...result);
          answer.usage = addUsage(answer.usage, usage);
        }
        return answer;
      },
    );
  }
}

function* batchesOf(texts: string[], size: number): Iterable<string[]> {
  let batch: string[] = [];
  let bytes = 0;
  for (const text of texts) {
    const length = Buffer.byteLength(text);
    if (batch.length === size || (batch.length > 0 && bytes + length > batchBytes)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(text);
    bytes += length;
  }
  if (batch.length > 0) yield batch;
}

function embeddingErrand(
  target: Target,
  texts: string[],
  dimensions?: number,
  fields?: EmbeddingRequest['fields'],
): Errand<number[][]> {
  checkOfferedUse(target, { protocol: 'openai', fields });
  const { url, headers, body } = embeddingRequest(target, texts, dimensions, fields);
  const sum = (count: (text: string) => number): number =>
    texts.reduce((total, text) => total + count(text), 0);
  const estimateInput = (): number => sum(estimateTokens);
  return {
    target,
    url,
    headers,
    json: JSON.stringify(body),
    streams: false,
    unpriced: target.spec.pricing ? undefined : `${target.ref} has no pricing`,
    ceiling: () => ({
      input: sum((text) => Buffer.byteLength(text) + tokensPerText),
      output: 0,
      searches: 0,
    }),
    estimateInput,
    takeBack: () => true,
    read() {
      let answer: ReturnType<typeof readEmbeddings> = { vectors: [] };
      return {
        push: (document) => (answer = readEmbeddings(document, texts.length, dimensions)),
        finish: () => answer.vectors,
        consumed: () => ({
          tokens: { ...noTokens, input_tokens: answer.tokens || estimateInput() },
          searches: 0,
          estimated: !answer.tokens,
        }),
      };
    },
  };
}
