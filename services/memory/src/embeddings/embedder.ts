import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import { type Caller, embedTexts, TenonError } from '@tenon/contracts';
import type { TenantConfig } from '@tenon/tenancy';
import pgvector from 'pgvector';
import { normalised, sketchOf, widestVector } from './sketch.ts';

export interface StoredVector {
  /** The model with its width. Only vectors that agree in this are compared. */
  model: string;
  sketch: Buffer;
  embedding: string;
}

/** Turns texts into what is stored and searched, by the tenant's embedding model. */
@Injectable()
export class Embedder {
  constructor(private readonly bus: Bus) {}

  async embed(
    caller: Caller,
    config: TenantConfig,
    texts: string[],
    signal: AbortSignal,
  ): Promise<StoredVector[]> {
    const request = {
      caller,
      config_version: config.version,
      origin: { purpose: 'memory' },
      model: config.settings.models.embedding,
      texts,
    };
    const { model, vectors } = await this.bus.call(embedTexts, request, { signal, timeoutMs: Infinity });
    const width = vectors[0]?.length ?? 0;
    if (width === 0 || width > widestVector || vectors.some(({ length }) => length !== width))
      throw new TenonError(
        'provider_error',
        `${model} must give vectors of one width, from 1 to ${widestVector}.`,
      );
    return vectors.map(normalised).map((vector) => ({
      model: `${model}/${width}`,
      sketch: sketchOf(vector),
      embedding: pgvector.toSql(vector) ?? '',
    }));
  }
}
