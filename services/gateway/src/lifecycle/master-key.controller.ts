import { Controller } from '@nestjs/common';
import { getMasterKey, type MasterKeyState, rotateMasterKey } from '@tenon/contracts';
import { Respond } from '../http/respond.ts';
import { MasterKeyStore } from './master-key.store.ts';

@Controller()
export class MasterKeyController {
  constructor(private readonly store: MasterKeyStore) {}

  @Respond(getMasterKey)
  state(): Promise<MasterKeyState> {
    return this.store.state();
  }

  @Respond(rotateMasterKey)
  async rotate(): Promise<MasterKeyState> {
    await this.store.rotate();
    return this.store.state();
  }
}
