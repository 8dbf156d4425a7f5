import type { Provider, Type } from '@nestjs/common';
import type { Feature } from '../loop/feature.ts';
import { Redaction } from './redaction.ts';
import { WorkspaceTools } from './workspace-tools.ts';

/** At each of the loop's points, features take their turns in this order. */
const inOrder: Type<Feature>[] = [WorkspaceTools, Redaction];

export class Features {
  constructor(readonly all: readonly Feature[]) {}
}

export const featureProviders: Provider[] = [
  ...inOrder,
  { provide: Features, inject: inOrder, useFactory: (...all: Feature[]) => new Features(all) },
];
