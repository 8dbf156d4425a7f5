import { createHmac } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { TenonError } from '@tenon/contracts';
import { Environment, isSameSecret } from '@tenon/runtime';
import { z } from 'zod';

const AdminVariables = z.object({ TENON_ADMIN_KEY: z.string().min(16, 'Use at least 16 random characters') });

/** The platform admin key, and the passes that a browser gets in its place. Changing the key ends them all. */
@Injectable()
export class PlatformKey {
  private readonly key: string;

  constructor(environment: Environment) {
    this.key = environment.read(AdminVariables).TENON_ADMIN_KEY;
  }

  pass(expiresAt: number): string {
    return `tnp_${expiresAt}_${this.sign(`pass ${expiresAt}`)}`;
  }

  sign(text: string): string {
    return createHmac('sha256', this.key).update(text).digest('hex');
  }

  /** Until when a credential is the platform admin's, in milliseconds. Undefined if it is not. */
  validUntil(credential: string): number | undefined {
    if (isSameSecret(credential, this.key)) return Infinity;
    const expiresAt = Number(/^tnp_(\d+)_/.exec(credential)?.[1]);
    if (!expiresAt || !isSameSecret(credential, this.pass(expiresAt))) return undefined;
    if (expiresAt <= Date.now()) throw new TenonError('unauthenticated', 'This sign-in has expired.');
    return expiresAt;
  }
}
