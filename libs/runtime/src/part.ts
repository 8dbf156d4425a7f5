import type { Provider, Type } from '@nestjs/common';

/** One folder's share of a service's module. Parts can inject each other's providers. */
export interface Part {
  controllers?: Type[];
  providers?: Provider[];
}

export function joinParts(parts: readonly Part[]): Required<Part> {
  return {
    controllers: parts.flatMap((part) => part.controllers ?? []),
    providers: parts.flatMap((part) => part.providers ?? []),
  };
}
