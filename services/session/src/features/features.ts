import type { Type } from '@nestjs/common';
import type { Part } from '@tenon/runtime';
import type { Feature } from '../loop/feature.ts';

export interface SessionPart extends Part {
  /** Provided too, and attached to the loop. */
  features?: Type<Feature>[];
}

export class Features {
  constructor(readonly all: readonly Feature[]) {}
}

export function featuresOf(parts: readonly SessionPart[]): Part {
  const inject = parts.flatMap((part) => part.features ?? []);
  return {
    providers: [
      ...inject,
      { provide: Features, inject, useFactory: (...all: Feature[]) => new Features(all) },
    ],
  };
}
