import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Environment, SetupError } from '@tenon/runtime';
import { z } from 'zod';

const KeyVariables = z.object({ TENON_MASTER_KEY: z.string().min(32, 'Use at least 32 random characters') });

const nonceBytes = 12;
const tagBytes = 16;

/** An AES-256-GCM key. The label binds a value to its place, so that it cannot be opened in another row. */
export class DataKey {
  readonly #key: Uint8Array;

  constructor(key: Uint8Array) {
    this.#key = key;
  }

  seal(label: string, value: string | Uint8Array): Uint8Array<ArrayBuffer> {
    const nonce = randomBytes(nonceBytes);
    const cipher = createCipheriv('aes-256-gcm', this.#key, nonce).setAAD(Buffer.from(label));
    return Buffer.concat([nonce, cipher.update(value), cipher.final(), cipher.getAuthTag()]);
  }

  open(label: string, sealed: Uint8Array): Buffer {
    const decipher = createDecipheriv('aes-256-gcm', this.#key, sealed.subarray(0, nonceBytes))
      .setAAD(Buffer.from(label))
      .setAuthTag(sealed.subarray(-tagBytes));
    return Buffer.concat([decipher.update(sealed.subarray(nonceBytes, -tagBytes)), decipher.final()]);
  }

  /** A key for another purpose, such as signing. */
  derive(purpose: string): Buffer {
    return Buffer.from(hkdfSync('sha256', this.#key, '', purpose, 32));
  }
}

/** Each tenant has a data key of its own, stored wrapped by the master key. */
@Injectable()
export class Keyring {
  private readonly master: DataKey;

  constructor(environment: Environment) {
    const { TENON_MASTER_KEY } = environment.read(KeyVariables);
    this.master = new DataKey(new DataKey(Buffer.from(TENON_MASTER_KEY)).derive('tenon master key'));
  }

  createDataKey(tenant: string): Uint8Array<ArrayBuffer> {
    return this.master.seal(tenant, randomBytes(32));
  }

  unwrap({ id, data_key }: { id: string; data_key: Uint8Array }): DataKey {
    try {
      return new DataKey(this.master.open(id, data_key));
    } catch {
      throw new SetupError('TENON_MASTER_KEY is not the key that this database’s secrets were stored under.');
    }
  }
}
