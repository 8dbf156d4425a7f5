import { Injectable } from '@nestjs/common';
import { HttpUrl } from '@tenon/contracts';
import { Environment } from '@tenon/runtime';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';

const AddressVariables = z.object({ TENON_PUBLIC_URL: HttpUrl.optional() });

/** Where browsers find the gateway. */
@Injectable()
export class PublicAddress {
  private readonly url?: string;

  constructor(environment: Environment) {
    this.url = environment.read(AddressVariables).TENON_PUBLIC_URL?.replace(/\/+$/, '');
  }

  get origin(): string | undefined {
    return URL.parse(this.url ?? '')?.origin;
  }

  of(path: string, request: FastifyRequest): string {
    return `${this.url ?? `${request.protocol}://${request.host}`}${path}`;
  }

  /** The request's own Host cannot vouch for its Origin: after a DNS rebinding, the two agree. */
  isOwnOrigin(text: string): boolean {
    const origin = URL.parse(text);
    if (!origin) return false;
    return ['localhost', '127.0.0.1', '[::1]'].includes(origin.hostname) || origin.origin === this.origin;
  }
}
