import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Environment, SetupError } from '@tenon/runtime';
import { z } from 'zod';

const MasterKey = z.string().min(32, 'Use at least 32 random characters');
const KeyVariables = z.object({ TENON_MASTER_KEY: MasterKey, TENON_SPARE_MASTER_KEY: MasterKey.optional() });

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

interface Wrapped {
  id: string;
  data_key: Uint8Array;
}

/** Each tenant has a data key of its own, stored wrapped by the master key. During a rotation, a spare one opens too. */
@Injectable()
export class Keyring {
  private readonly master: DataKey;
  private readonly spare?: DataKey;

  constructor(environment: Environment) {
    const { TENON_MASTER_KEY, TENON_SPARE_MASTER_KEY } = environment.read(KeyVariables);
    const keyOf = (text: string): DataKey =>
      new DataKey(new DataKey(Buffer.from(text)).derive('tenon master key'));
    this.master = keyOf(TENON_MASTER_KEY);
    if (TENON_SPARE_MASTER_KEY) this.spare = keyOf(TENON_SPARE_MASTER_KEY);
  }

  createDataKey(tenant: string): Uint8Array<ArrayBuffer> {
    return this.wrap(tenant, randomBytes(32));
  }

  wrap(id: string, key: Uint8Array): Uint8Array<ArrayBuffer> {
    return this.master.seal(id, key);
  }

  unwrap(wrapped: Wrapped): DataKey {
    return new DataKey(this.open(wrapped));
  }

  /** The key's bytes, for wrapping it again. */
  open(wrapped: Wrapped): Buffer {
    const key = tryOpening(this.master, wrapped) ?? tryOpening(this.spare, wrapped);
    if (key) return key;
    throw new SetupError('TENON_MASTER_KEY is not the key that this database’s secrets were stored under.');
  }

  holderOf(wrapped: Wrapped): 'current' | 'spare' | 'unreadable' {
    if (tryOpening(this.master, wrapped)) return 'current';
    return tryOpening(this.spare, wrapped) ? 'spare' : 'unreadable';
  }
}

function tryOpening(master: DataKey | undefined, { id, data_key }: Wrapped): Buffer | undefined {
  try {
    return master?.open(id, data_key);
  } catch {
    return undefined;
  }
}
