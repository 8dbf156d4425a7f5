import { Injectable } from '@nestjs/common';
import { Database } from '@tenon/database';
import { sha256 } from '@tenon/runtime';

/** The passes that were signed out before they expired. */
@Injectable()
export class PassesStore {
  constructor(private readonly database: Database) {}

  revoke(pass: string, expiresAt: number): Promise<void> {
    return this.database.platform(async (tx) => {
      await tx.revokedPass.deleteMany({ where: { expires_at: { lt: new Date() } } });
      const data = { hash: sha256(pass), expires_at: new Date(expiresAt) };
      await tx.revokedPass.createMany({ data, skipDuplicates: true });
    });
  }

  async isRevoked(pass: string): Promise<boolean> {
    return (
      (await this.database.platform((tx) => tx.revokedPass.count({ where: { hash: sha256(pass) } }))) > 0
    );
  }
}
